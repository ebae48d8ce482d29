#pragma once

#include <memory>
#include <vector>

#include "store/files/file_writer.h"

namespace cellfs {

// Sorts any number of entries within a budget of memory, by way of temporary files.
class Spool {
 public:
  // All spools that count their memory in `shared_use` share the budget.
  Spool(std::shared_ptr<FileSet> files, TableId table, uint64_t budget, std::atomic<uint64_t>& shared_use)
      : files_(std::move(files)), table_(table), budget_(budget), shared_use_(shared_use) {}
  ~Spool() { shared_use_ -= counted_; }

  // The entry has commit 0 and a step higher than any before. Its packs must stay in use.
  void Add(const Entry& entry);
  // A cursor at the first entry, which can only step forward. Nothing may be added while it lives.
  [[nodiscard]] std::unique_ptr<Cursor> Open();

  // Of all that was added.
  [[nodiscard]] uint64_t bytes() const { return bytes_; }

 private:
  class BufferCursor;

  // Entries of one row that came one after another: the row, then their bodies. Sorting these is less work.
  struct Group {
    uint64_t prefix = 0;  // The row's first bytes, as a number that sorts as they do.
    uint32_t slab = 0;
    uint32_t offset = 0;
    uint32_t row_size = 0;
    uint32_t size = 0;
  };

  [[nodiscard]] std::string_view BytesOf(const Group& group) const {
    return slabs_[group.slab].view().substr(group.offset, group.size);
  }
  [[nodiscard]] std::string_view RowOf(const Group& group) const { return BytesOf(group).substr(0, group.row_size); }
  void SortGroups();
  void Spill();

  std::shared_ptr<FileSet> files_;
  TableId table_;
  uint64_t budget_;
  std::atomic<uint64_t>& shared_use_;
  uint64_t counted_ = 0;  // There.
  uint64_t bytes_ = 0;
  uint64_t buffered_ = 0;
  std::vector<Encoder> slabs_;
  std::vector<Group> groups_;
  std::vector<std::shared_ptr<StoreFile>> runs_;
  RowRange all_rows_;
};

}  // namespace cellfs
