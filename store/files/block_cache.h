#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "store/files/block_ring.h"

namespace cellfs {

// A part of a store file that reading its data blocks takes: a partition or a dictionary.
class FilePart {
 public:
  virtual ~FilePart() = default;
  [[nodiscard]] virtual size_t memory() const = 0;
};

// Keeps what is in use of the store files, within a budget. Data blocks get what the other parts leave of it.
class BlockCache {
 public:
  using Counts = BlockRing::Counts;

  // Where a file keeps one of its parts, so that no search is needed. It must be erased before it ends.
  class PartSlot {
    friend class BlockCache;
    std::shared_ptr<const FilePart> part_;
    std::list<PartSlot*>::iterator in_queue_;
    bool used_ = false;
  };

  explicit BlockCache(uint64_t budget) : budget_(budget), data_(budget) {}

  [[nodiscard]] BlockRing& data() { return data_; }

  std::shared_ptr<const FilePart> Find(PartSlot& slot);
  void Insert(PartSlot& slot, std::shared_ptr<const FilePart> part);
  void Erase(PartSlot& slot);

  // Rows lie among the data blocks. Their bytes begin with their name, and no name begins with another.
  bool FindRow(std::string_view name, Encoder& bytes);
  void InsertRow(std::string_view name, std::string_view bytes);

  [[nodiscard]] Counts counts() const;

 private:
  // A row takes the slot from any other whose name has a like hash.
  struct RowSlot {
    std::atomic<uint64_t> hash = 0;
    BlockRing::Place place;
  };

  RowSlot& SlotOf(uint64_t hash);
  // With the lock.
  void Evict(PartSlot& slot);
  void ShareBudget();

  const uint64_t budget_;
  BlockRing data_;
  std::once_flag has_row_slots_;
  std::vector<RowSlot> row_slots_;

  mutable std::mutex mutex_;  // Before the ring's.
  std::list<PartSlot*> queue_;
  Counts part_counts_;
};

}  // namespace cellfs
