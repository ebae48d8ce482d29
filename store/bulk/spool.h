#pragma once

#include <future>
#include <memory>
#include <vector>

#include "store/bulk/sort_buffer.h"
#include "store/files/file_writer.h"

namespace cellfs {

// Sorts any number of entries within a budget of memory, by way of temporary files.
class Spool {
 public:
  struct Budget {
    uint64_t bytes = 0;
    std::atomic<uint64_t>& use;  // Of all the spools that share it.
    bool threads = false;
  };

  Spool(std::shared_ptr<FileSet> files, TableId table, const Budget& budget)
      : files_(std::move(files)), table_(table), budget_(budget) {}
  ~Spool();

  // `value` stands for the entry's own. Its packs must stay in use.
  void Add(ImportFamily family, const Entry& entry, std::string_view value) {
    constexpr uint64_t kBytesPerEntry = 8;
    if (buffer_->memory() - counted_ >= budget_.bytes / 32) KeepToBudget();
    const uint64_t before = buffer_->memory();
    buffer_->Add(family, entry, value);
    bytes_ += std::max(buffer_->memory() - before,
                       kBytesPerEntry + entry.qualifier.size() + entry.attributes.size() + value.size());
  }
  // A cursor at the first entry, in the form that `spooled` describes. It can only step forward, and nothing may be
  // added while it lives.
  [[nodiscard]] std::unique_ptr<Cursor> Open();

  // About what all that was added would take in the log.
  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] bool is_one_run() const { return runs_.empty() && !full_; }

 private:
  void KeepToBudget();
  void FinishSpill();
  [[nodiscard]] std::shared_ptr<StoreFile> WriteRun() const;

  std::shared_ptr<FileSet> files_;
  TableId table_;
  Budget budget_;
  uint64_t bytes_ = 0;
  Timestamp last_run_ = 1;
  std::unique_ptr<SortBuffer> buffer_ = std::make_unique<SortBuffer>(last_run_);
  uint64_t counted_ = 0;              // Of its memory, in the budget.
  std::unique_ptr<SortBuffer> full_;  // Until it is a run. All its memory is counted.
  std::vector<std::shared_ptr<StoreFile>> runs_;
  RowRange all_rows_;
  std::future<std::shared_ptr<StoreFile>> spilling_;
};

}  // namespace cellfs
