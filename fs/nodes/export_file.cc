#include "fs/nodes/export_file.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "fs/nodes/export_handle.h"
#include "fs/nodes/hidden_file.h"
#include "fs/tree/process.h"
#include "store/model/temporary_file.h"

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

class SpoolHandle final : public Handle {
 public:
  explicit SpoolHandle(Descriptor spool) : spool_(std::move(spool)) {
    if (!spool_) throw TemporaryFileFailure("open");
  }

  Caching TakeCaching() override { return {}; }

  size_t Read(Call& /*call*/, uint64_t offset, std::span<char> out) override {
    const ssize_t size = pread(spool_.get(), out.data(), out.size(), static_cast<off_t>(offset));
    if (size < 0) throw TemporaryFileFailure("read");
    return size;
  }

 private:
  Descriptor spool_;
};

// An export that was made once to learn its size. It is made again as it is read, and so needs no room, unless that
// could give other bytes. Then they wait in a temporary file without a name.
class MeasuredExport final : public ShortMemory::Keepsake {
 public:
  MeasuredExport(Call& call, ExportSource source)
      : source_(std::move(source)), last_change_(source_.view->last_change()) {
    if (!source_.repeats) spool_ = OpenTemporaryFile();
    const auto exporter = source_.Start();
    for (std::string part; exporter->Produce(part); part.clear()) {
      size_ += part.size();
      for (std::string_view rest = part; spool_ && !rest.empty();) {
        const ssize_t written = write(spool_.get(), rest.data(), rest.size());
        if (written < 0) throw TemporaryFileFailure("write");
        rest.remove_prefix(written);
      }
      if (IsBeingKilled(call.caller.thread)) throw Error(Fault::kInterrupted, "the caller was killed");
    }
  }

  [[nodiscard]] std::unique_ptr<Handle> Open() const {
    if (!spool_) return OpenExport(source_, true);
    return std::make_unique<SpoolHandle>(Descriptor(fcntl(spool_.get(), F_DUPFD_CLOEXEC, 0)));
  }

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] Timestamp last_change() const { return last_change_; }

 private:
  ExportSource source_;
  Timestamp last_change_;
  uint64_t size_ = 0;
  Descriptor spool_;
};

class SizedFile final : public HiddenFile {
 public:
  SizedFile(const std::shared_ptr<TableNode>& table, std::string_view name, ExportFormat format, OwnerOf owner)
      : HiddenFile(table, name, 0400, std::move(owner), [this](Call&, int) { return OpenMeasured(); }),
        format_(format) {}

  // Takes the figures of the last lookup, if they still hold: a stat and the open after it need only one pass.
  void Inherit(const SizedFile& earlier, const TableView& present) {
    const std::lock_guard lock(earlier.mutex_);
    constexpr Duration kFresh = std::chrono::seconds(2);
    if (earlier.measured_ && !earlier.measured_->made.expired() && Clock::now() < earlier.measured_->when + kFresh &&
        earlier.measured_->last_change == present.last_change()) {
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
    std::weak_ptr<const MeasuredExport> made;
    uint64_t size = 0;
    Timestamp last_change = 0;
    Clock::time_point when;
  };

  void Measure(Call& call) {
    const auto made = std::make_shared<MeasuredExport>(
        call, ExportSource::Of(call, static_cast<const TableNode&>(*parent()), format_));
    measured_ = {made, made->size(), made->last_change(), Clock::now()};
    call.tree.short_memory.Hold(made);
  }

  std::unique_ptr<Handle> OpenMeasured() {
    const std::lock_guard lock(mutex_);
    const auto made = measured_ ? measured_->made.lock() : nullptr;
    if (!made) throw Error(Fault::kStale, "the export was measured too long ago");
    return made->Open();
  }

  ExportFormat format_;
  mutable InterruptibleMutex mutex_;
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
      return OpenExport(ExportSource::Of(it, parent, format), false);
    });
  }
  auto file = std::make_shared<SizedFile>(table, name, format, owner);
  if (const auto earlier = call.tree.nodes.Find(parent, {true, name})) {
    file->Inherit(static_cast<const SizedFile&>(*earlier), *parent.scope().Open(call.tree.database));
  }
  return file;
}

}  // namespace cellfs
