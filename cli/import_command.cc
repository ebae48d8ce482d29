#include "cli/import_command.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <functional>
#include <future>
#include <memory>

#include "cli/mount_facts.h"
#include "cli/mount_table.h"
#include "fs/records/checked_sink.h"
#include "fs/records/field_text.h"
#include "fs/records/json_parser.h"
#include "fs/records/record_stream.h"
#include "fs/records/text_reader.h"
#include "fs/text/names.h"
#include "fs/text/units.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

using std::filesystem::path;

constexpr size_t kBlockSize = 1 << 20;
constexpr int kSomeRejected = 2;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File Open(const path& where, const char* mode) {
  File file(where == "-" && *mode == 'r' ? fdopen(dup(STDIN_FILENO), mode) : std::fopen(where.c_str(), mode));
  if (!file) throw Error::FromErrno("open", where.native());
  return file;
}

// Empty at the end.
std::string_view ReadSome(const File& file, std::string& buffer, std::string_view name) {
  const ssize_t size = read(fileno(file.get()), buffer.data(), buffer.size());
  if (size < 0) throw Error::FromErrno("read", name);
  return {buffer.data(), static_cast<size_t>(size)};
}

// The table's hidden file for records. Each block is written while the next is parsed.
class Channel {
 public:
  explicit Channel(const path& table) : path_(table / "@import.records"), file_(Open(path_, "r+")) {}

  void Send(std::string& bytes) {
    Wait();
    sending_.swap(bytes);
    bytes.clear();
    sent_ = std::async(std::launch::async, [this] {
      for (std::string_view rest = sending_; !rest.empty();) {
        const ssize_t size = write(fileno(file_.get()), rest.data(), rest.size());
        if (size < 0) Fail(Error::FromErrno("write", path_.native()));
        rest.remove_prefix(static_cast<size_t>(size));
      }
    });
  }

  // Returns the daemon's summary, as JSON.
  std::string Commit() {
    Wait();
    if (fsync(fileno(file_.get())) != 0) Fail(Error::FromErrno("commit", path_.native()));
    return std::string(Trim(ReadSome(file_, reply_, path_.native())));
  }

 private:
  void Wait() {
    if (sent_.valid()) sent_.get();
  }

  // The daemon knows more than an errno says, unless it is gone.
  [[noreturn]] void Fail(const Error& error) {
    const ssize_t size = read(fileno(file_.get()), reply_.data(), reply_.size());
    if (size <= 0) throw Error(error);
    JsonParser parser;
    const auto members = parser.Parse({reply_.data(), static_cast<size_t>(size)});
    const JsonItem* cause = FindItem(members, "cause");
    const JsonItem* remedy = FindItem(members, "remedy");
    throw Error(error.fault(), "{}", cause != nullptr ? cause->text : error.what())
        .WithRemedy(std::string(remedy != nullptr ? remedy->text : ""));
  }

  path path_;
  File file_;
  std::string reply_ = std::string(kBlockSize, '\0');
  std::string sending_;
  std::future<void> sent_;  // Last, so that its thread ends before the rest goes.
};

// One line of JSON for each rejected record.
class RejectsFile {
 public:
  RejectsFile(path where, const std::vector<path>& inputs) : path_(std::move(where)) {
    for (const path& input : inputs) {
      if (std::error_code absent; std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, path_, absent)) {
        throw Error(Fault::kInvalid, "--rejects would overwrite the input {}", path_.native());
      }
    }
    file_ = Open(path_, "w");
  }

  void Add(std::string_view file, uint64_t line, std::string_view text, const Error& error) {
    std::string out = R"({"file":)";
    AppendJsonBytes(out, file);
    out += fmt::format(R"(,"line":{},"cause":)", line);
    AppendJsonBytes(out, error.what());
    out += R"(,"record":)";
    AppendJsonBytes(out, text);
    out += "}\n";
    std::fwrite(out.data(), 1, out.size(), file_.get());
    ++count_;
  }

  void Flush() {
    if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0) throw Error::FromErrno("write", path_.native());
  }

  [[nodiscard]] uint64_t count() const { return count_; }

 private:
  path path_;
  File file_;
  uint64_t count_ = 0;
};

// A line on the terminal, if there is one, that rewrites itself and leaves nothing behind.
class Progress {
 public:
  ~Progress() { Show(""); }

  void Show(std::string_view text) const {
    if (on_terminal_) std::fputs(fmt::format("\r\x1b[K{}", text).c_str(), stderr);
  }

  void Advance(std::string_view file, uint64_t done, uintmax_t total) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(100);
    Show(total > 0 ? fmt::format("{}: {} of {} MiB", file, done >> 20, total >> 20)
                   : fmt::format("{}: {} MiB", file, done >> 20));
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point next_;
};

// Empty also if HBase does not let the user read the schema.
std::vector<std::string> FamiliesOf(const path& table) {
  std::error_code error;
  std::vector<std::string> families;
  for (const auto& entry : std::filesystem::directory_iterator(table / "@families", error)) {
    const auto family = KeyOfName(entry.path().filename().native(), KeyKind::kRow);
    if (const auto* name = std::get_if<std::string>(&family)) families.push_back(*name);
  }
  if (error && error != std::errc::permission_denied) {
    throw Error(Fault::kInvalid, "{} is not a table in a cellfs mount: {}", table.native(), error.message())
        .WithRemedy("name it as MOUNT/NAMESPACE/TABLE");
  }
  return families;
}

bool HasOpenFamilies(const path& table) { return Trim(ReadHiddenFile(table / "@settings/families")) == "open"; }

Duration TimestampUnitOf(const path& table) {
  return UnitOfName(MountFact(table / "../..", "timestamps")).value_or(kMicrosecond);
}

// Returns whether it was absent, and in a namespace.
bool MakeTable(const path& table) {
  const path resolved = ResolveMountPoint(table);
  const auto mount = FindMount(resolved.parent_path().parent_path());
  if (mount && mount->options.starts_with("ro,")) {
    throw Error(Fault::kReadOnly, "{} is mounted read-only", mount->store).WithRemedy("mount it with -o rw");
  }
  if (!mount || std::filesystem::exists(resolved)) return false;
  if (mkdir(resolved.c_str(), 0777) == 0) return true;
  if (errno == EEXIST) return false;
  throw Error::FromErrno("create", table.native());
}

char DelimiterOf(std::string_view text) {
  if (text == "\\t" || text == "tab") return '\t';
  if (text.size() != 1 || text.find_first_of("\"\r\n") == 0) {
    throw Error(Fault::kInvalid, "--delimiter {} is not one byte, such as ';' or '\\t'", Quoted(text));
  }
  return text.front();
}

std::optional<TextFormat> FormatOf(const path& file) {
  std::string extension = file.extension();
  std::ranges::transform(extension, extension.begin(), [](uint8_t letter) { return std::tolower(letter); });
  if (extension == ".csv") return TextFormat::kCsv;
  if (extension == ".tsv" || extension == ".tab") return TextFormat::kTsv;
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") return TextFormat::kJsonLines;
  return std::nullopt;
}

class ImportCommand {
 public:
  explicit ImportCommand(const ImportOptions& options)
      : options_(options),
        families_(FamiliesOf(options.table)),
        encoder_(options.dry_run ? ImportMode::kRehearse : ImportMode::kStore),
        sink_(encoder_, families_, HasOpenFamilies(options.table) || families_.empty()),
        channel_(options.table) {}

  int Run() {
    const auto files = options_.files.empty() ? std::vector<path>{"-"} : options_.files;
    ReadOptions common{
        .columns = options_.columns, .key = options_.key, .timestamp_unit = TimestampUnitOf(options_.table)};
    if (options_.delimiter) common.delimiter = DelimiterOf(*options_.delimiter);
    if (options_.family) CheckFamilyName(*options_.family);
    common.family = options_.family ? options_.family : DefaultFamily(families_);
    if (options_.rejects) rejects_.emplace(*options_.rejects, files);

    for (const path& file : files) SendFile(file, common);
    // Rejected records must be safe before the others are stored.
    if (rejects_) rejects_->Flush();
    encoder_.End();
    channel_.Send(encoder_.bytes());
    progress_.Show("committing");
    const std::string summary = channel_.Commit();
    progress_.Show("");
    const uint64_t rejected = rejects_ ? rejects_->count() : 0;
    PrintSummary(summary, rejected);
    return rejected > 0 ? kSomeRejected : 0;
  }

 private:
  void SendFile(const path& where, ReadOptions options) {
    const std::string name = where == "-" ? "standard input" : where.native();
    options.format = FormatOf(where);
    if (rejects_) options.reject = std::bind_front(&RejectsFile::Add, &*rejects_, where.native());
    options.note_not_utf8 = [&](uint64_t line) {
      progress_.Show("");
      fmt::print(stderr, "cellfs: {}: line {} is not UTF-8; its bytes are taken as they are\n", name, line);
    };
    const auto reader = MakeTextReader(std::move(options), sink_);
    const File file = Open(where, "r");
    std::error_code unknown;
    const uintmax_t size = std::filesystem::file_size(where, unknown);
    std::string buffer(kBlockSize / 4, '\0');
    uint64_t done = 0;
    for (bool more = true; more;) {
      const std::string_view bytes = ReadSome(file, buffer, name);
      more = !bytes.empty();
      try {
        more ? reader->Feed(bytes) : reader->Finish();
      } catch (const Error& error) {
        throw Error(error.fault(), "{}: {}", name, error.what()).WithRemedy(error.remedy());
      }
      if (encoder_.bytes().size() >= kBlockSize) channel_.Send(encoder_.bytes());
      progress_.Advance(name, done += bytes.size(), unknown ? 0 : size);
    }
  }

  void PrintSummary(std::string_view json, uint64_t rejected) const {
    JsonParser parser;
    const auto members = parser.Parse(json);
    fmt::print("{} {} rows, {} cells, {} repeated keys, {} rejected records\n",
               options_.dry_run ? "would import" : "imported", RequiredItem(members, "rows").text,
               RequiredItem(members, "cells").text, RequiredItem(members, "repeated_keys").text, rejected);
  }

  const ImportOptions& options_;
  std::vector<std::string> families_;
  RecordEncoder encoder_;
  CheckedSink sink_;
  Channel channel_;
  std::optional<RejectsFile> rejects_;
  Progress progress_;
};

}  // namespace

int RunImport(const ImportOptions& options) {
  const bool made = MakeTable(options.table);
  // This fails, as it should, if the table has got rows.
  const auto take_back = [&] {
    if (made) rmdir(options.table.c_str());
  };
  try {
    const int status = ImportCommand(options).Run();
    if (options.dry_run) take_back();
    return status;
  } catch (const Error&) {
    take_back();
    throw;
  }
}

}  // namespace cellfs
