#include "store/bulk/spool.h"

#include "store/files/file_cursor.h"
#include "store/region/merge_cursor.h"

namespace cellfs {

Spool::~Spool() {
  if (spilling_.valid()) spilling_.wait();
  budget_.use -= counted_ + (full_ ? full_->memory() : 0);
}

std::unique_ptr<Cursor> Spool::Open() {
  std::vector<std::unique_ptr<Cursor>> sources;
  sources.push_back(buffer_->Open(budget_.threads));
  FinishSpill();
  for (const auto& run : runs_) {
    sources.push_back(std::make_unique<FileCursor>(*run, all_rows_, FileCursor::Caching::kBypass));
  }
  auto cursor = Merge(std::move(sources));
  cursor->Seek({});
  return cursor;
}

void Spool::KeepToBudget() {
  budget_.use += buffer_->memory() - counted_;
  counted_ = buffer_->memory();
  // Once it is clear that not all will fit, one half of the budget fills while the other is written.
  const bool has_its_half = budget_.threads && !is_one_run() && counted_ >= budget_.bytes / 2;
  if (!has_its_half && budget_.use < budget_.bytes) return;
  FinishSpill();
  const bool is_over = budget_.use >= budget_.bytes;
  if (!has_its_half && !is_over) return;
  full_ = std::exchange(buffer_, std::make_unique<SortBuffer>(++last_run_));
  counted_ = 0;
  if (is_over) {
    FinishSpill();
  } else {
    spilling_ = std::async(std::launch::async, &Spool::WriteRun, this);
  }
}

// After a failure, the next call tries again.
void Spool::FinishSpill() {
  if (!full_) return;
  if (auto run = spilling_.valid() ? spilling_.get() : WriteRun()) runs_.push_back(std::move(run));
  budget_.use -= std::exchange(full_, nullptr)->memory();
}

std::shared_ptr<StoreFile> Spool::WriteRun() const {
  constexpr BlockOptions kLargeBlocks{.size = 64 << 10};
  FileWriter writer(files_, table_, kLargeBlocks, Compression::kNone);
  for (const auto cursor = full_->Open(false); cursor->entry(); cursor->Next()) writer.Add(*cursor->entry());
  return writer.Finish(FileWriter::Durability::kTemporary);
}

}  // namespace cellfs
