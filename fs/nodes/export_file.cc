#include "fs/nodes/export_file.h"

#include <algorithm>
#include <array>
#include <deque>

#include "fs/nodes/hidden_file.h"
#include "fs/records/export.h"
#include "fs/tree/process.h"

namespace cellfs {
namespace {

constexpr auto kFormats = std::to_array<std::pair<std::string_view, ExportFormat>>({
    {"@rows.csv", ExportFormat::kCsv},
    {"@rows.tsv", ExportFormat::kTsv},
    {"@rows.jsonl", ExportFormat::kJsonLines},
    {"@cells.jsonl", ExportFormat::kCells},
    {"@raw.jsonl", ExportFormat::kRaw},
    {"@count", ExportFormat::kCount},
});

// All that decides an export's bytes.
struct Source {
  ExportFormat format{};
  std::shared_ptr<const TableView> view;
  ScanSpec spec;

  static Source Of(Call& call, const TableNode& table, ExportFormat format) {
    Source source{format, table.scope().Open(call.tree.database), table.scope().Spec(call.tree.database)};
    source.spec.empty_rows = false;
    return source;
  }

  [[nodiscard]] std::unique_ptr<Exporter> Start() const { return MakeExporter(format, view, spec); }
};

// Makes the bytes as they are read, so it stops when its reader does. A read further back than it remembers starts
// the same export again.
class ExportHandle final : public Handle {
 public:
  ExportHandle(Source source, bool sized) : source_(std::move(source)), sized_(sized) {}

  // sendfile and mmap need the page cache, and that needs the size.
  Caching TakeCaching() override { return {.bypass = !sized_}; }

  size_t Read(Call& /*call*/, uint64_t offset, std::span<char> out) override {
    const std::lock_guard lock(mutex_);
    if (!exporter_ || offset < begin_) {
      next_part_ = {};
      exporter_ = source_.Start();
      parts_.clear();
      begin_ = end_ = 0;
      finished_ = false;
    }
    // Reads ahead may overtake each other.
    const uint64_t remembered = sized_ ? 8 << 20 : 256 << 10;
    while (!finished_ && end_ < offset + out.size()) {
      for (; !parts_.empty() && begin_ + parts_.front().size() + remembered <= offset; parts_.pop_front()) {
        begin_ += parts_.front().size();
      }
      std::string part = TakePart();
      finished_ = part.empty();
      end_ += part.size();
      parts_.push_back(std::move(part));
    }
    size_t done = 0;
    uint64_t part_begin = begin_;
    for (const std::string& part : parts_) {
      if (offset + done >= part_begin) done += ReadText(part, offset + done - part_begin, out.subspan(done));
      part_begin += part.size();
    }
    return done;
  }

 private:
  // Empty at the end. Once a reader has come back for more, the next part is made while it takes this one.
  std::string TakePart() {
    const auto make = [exporter = exporter_.get()] {
      constexpr size_t kPartSize = 1 << 20;
      std::string part;
      part.reserve(kPartSize + (kPartSize / 2));
      while (part.size() < kPartSize && exporter->Produce(part)) {
      }
      return part;
    };
    // An exporter that has thrown cannot go on.
    auto exporter = std::move(exporter_);
    std::string part;
    if (next_part_.valid()) {
      part = next_part_.get();
    } else {
      while (part.empty() && exporter->Produce(part)) {
      }
    }
    exporter_ = std::move(exporter);
    if (end_ > 0 && !part.empty()) next_part_ = std::async(std::launch::async, make);
    return part;
  }

  Source source_;
  bool sized_;
  std::mutex mutex_;
  std::unique_ptr<Exporter> exporter_;
  std::future<std::string> next_part_;
  std::deque<std::string> parts_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  bool finished_ = false;
};

// Made once to learn its size, and again from the same view as it is read, so it needs no room.
class SizedFile final : public HiddenFile {
 public:
  SizedFile(const std::shared_ptr<TableNode>& table, std::string_view name, ExportFormat format, OwnerOf owner)
      : HiddenFile(table, name, 0400, std::move(owner), [this](Call&, int) { return OpenMeasured(); }),
        format_(format) {}

  // Takes the figures of the last lookup, if they still hold: a stat and the open after it need only one pass.
  void Inherit(const SizedFile& earlier, const TableView& present) {
    const std::lock_guard lock(earlier.mutex_);
    const auto view = earlier.measured_ ? earlier.measured_->view.lock() : nullptr;
    constexpr Duration kFresh = std::chrono::seconds(2);
    if (view && view->last_change() == present.last_change() && Clock::now() < earlier.measured_->when + kFresh) {
      measured_ = earlier.measured_;
    }
  }

  std::optional<Status> GetStatus(Call& call) override {
    auto status = HiddenFile::GetStatus(call);
    const std::lock_guard lock(mutex_);
    if (!measured_) Measure(call);
    if (status && measured_) {
      status->size = measured_->size;
      status->mtime_ns = status->ctime_ns = Nanoseconds(measured_->last_change);
    }
    return status;
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Measured {
    std::weak_ptr<const TableView> view;
    ScanSpec spec;
    uint64_t size = 0;
    Timestamp last_change = 0;
    Clock::time_point when;
  };

  void Measure(Call& call) {
    const Source source = Source::Of(call, static_cast<const TableNode&>(*parent()), format_);
    uint64_t size = 0;
    const auto exporter = source.Start();
    for (std::string part; exporter->Produce(part); part.clear()) {
      size += part.size();
      if (IsBeingKilled(call.caller.thread)) throw Error(Fault::kInterrupted, "the caller was killed");
    }
    measured_ = {source.view, source.spec, size, source.view->last_change(), Clock::now()};
    call.tree.short_memory.Hold(source.view);
    call.tree.RemindToExpire();
  }

  std::unique_ptr<Handle> OpenMeasured() {
    const std::lock_guard lock(mutex_);
    auto view = measured_ ? measured_->view.lock() : nullptr;
    if (!measured_ || !view) throw Error(Fault::kStale, "the export was measured too long ago");
    return std::make_unique<ExportHandle>(Source{format_, std::move(view), measured_->spec}, true);
  }

  ExportFormat format_;
  mutable std::mutex mutex_;
  std::optional<Measured> measured_;
};

}  // namespace

std::shared_ptr<Node> MakeExportFile(Call& call, const std::shared_ptr<TableNode>& table, std::string_view name) {
  const auto* const found = std::ranges::find(kFormats, name, [](const auto& it) { return it.first; });
  if (found == kFormats.end()) return nullptr;
  const ExportFormat format = found->second;
  // The file's parent is the table, which outlives it.
  const TableNode& parent = *table;
  const auto owner = [&parent](Call& it) { return parent.Keeper(it); };
  if (!parent.scope().sized) {
    return std::make_shared<HiddenFile>(table, name, 0400, owner, [&parent, format](Call& it, int) {
      return std::make_unique<ExportHandle>(Source::Of(it, parent, format), false);
    });
  }
  auto file = std::make_shared<SizedFile>(table, name, format, owner);
  if (const auto earlier = call.tree.nodes.Find(parent, {true, name})) {
    file->Inherit(static_cast<const SizedFile&>(*earlier), *parent.scope().Open(call.tree.database));
  }
  return file;
}

}  // namespace cellfs
