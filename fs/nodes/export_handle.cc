#include "fs/nodes/export_handle.h"

#include <deque>

#include "fs/nodes/hidden_file.h"

namespace cellfs {
namespace {

// A read further back than it remembers starts the same export again.
class ExportHandle final : public Handle {
 public:
  ExportHandle(ExportSource source, bool sized) : source_(std::move(source)), sized_(sized) {}

  // sendfile and mmap need the page cache, and that needs the size.
  Caching TakeCaching() override { return {.bypass = !sized_}; }

  size_t Read(Call& /*call*/, uint64_t offset, std::span<char> out) override {
    const std::lock_guard lock(mutex_);
    if (!exporter_ || offset < begin_) {
      next_part_ = {};
      exporter_ = source_.Start();
      parts_.clear();
      begin_ = end_ = 0;
      parts_made_ = 0;
      if (offset == 0) digests_.clear();
      finished_ = false;
    }
    // Reads ahead may overtake each other.
    const uint64_t remembered = sized_ ? 8 << 20 : 256 << 10;
    while (!finished_ && end_ < offset + out.size()) {
      for (; !parts_.empty() && begin_ + parts_.front().size() + remembered <= offset; parts_.pop_front()) {
        begin_ += parts_.front().size();
      }
      std::string part = TakePart();
      if (!source_.repeats) CheckUnchanged(part);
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
  // A reader must not get the start of one export and the rest of another.
  void CheckUnchanged(const std::string& part) {
    const size_t digest = std::hash<std::string>()(part);
    if (parts_made_ == digests_.size()) digests_.push_back(digest);
    if (digests_[parts_made_++] == digest) return;
    next_part_ = {};
    exporter_.reset();
    throw Error(Fault::kIo, "the table has changed since this export began, so it cannot be taken up again")
        .WithRemedy("read it once from start to end, or read it in @sized/");
  }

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

  ExportSource source_;
  bool sized_;
  InterruptibleMutex mutex_;
  std::unique_ptr<Exporter> exporter_;
  std::future<std::string> next_part_;
  std::deque<std::string> parts_;
  std::vector<size_t> digests_;  // Of every part so far, unless the source repeats.
  size_t parts_made_ = 0;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  bool finished_ = false;
};

}  // namespace

ExportSource ExportSource::Of(Call& call, const TableNode& table, ExportFormat format) {
  const Scope& scope = table.scope();
  const Traits& traits = call.tree.traits;
  ExportSource source{format, scope.Open(call.tree.database), scope.Spec(call.tree.database), traits.timestamp_unit,
                      !traits.shared || scope.at || scope.snapshot};
  if (format == ExportFormat::kCount) source.spec.detail = ScanDetail::kRowKeys;
  return source;
}

std::unique_ptr<Handle> OpenExport(ExportSource source, bool sized) {
  return std::make_unique<ExportHandle>(std::move(source), sized);
}

}  // namespace cellfs
