#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "store/upkeep/flusher.h"

namespace cellfs {

// Splits and merges regions. Neither copies data or blocks a reader: the new regions name the old files.
// Writers to the table wait for a merge's whole flush, and for the last part of a split's.
class Partitioner {
 public:
  Partitioner(Core& core, Flusher& flusher) : core_(core), flusher_(flusher) {}

  // Does nothing if a region begins at `row` already.
  void Split(const std::shared_ptr<Table>& table, std::string_view row);
  // The same, with the table's lock held.
  void SplitLocked(const std::shared_ptr<Table>& table, std::string_view row);
  // Splits every region that has two rows at its middle.
  void SplitAll(const std::shared_ptr<Table>& table);
  void Merge(const std::shared_ptr<Table>& table, std::string_view row);

  // The row that parts the region's files most evenly. None if it has just one row.
  static std::optional<std::string> Middle(const RegionRecord& region);

  [[nodiscard]] uint64_t splits() const { return splits_; }

 private:
  using Records = std::vector<std::shared_ptr<const RegionRecord>>;

  void FlushRegionsOf(TableId table, std::string_view first_row, std::string_view second_row);
  // False if one of `before` has changed.
  bool Replace(const std::shared_ptr<Table>& table, const Records& before, std::vector<RegionRecord> after);

  Core& core_;
  Flusher& flusher_;
  std::atomic<uint64_t> splits_ = 0;
};

// The size past which a region of this table splits.
uint64_t RegionSizeOf(const Core& core, const TableSchema& schema);

}  // namespace cellfs
