#pragma once

#include "cluster/protocol/layout.h"

namespace cellfs {

// Moves ranges of rows between copies of a table's state. Only lists of files change, and no file is read.
// Every state covers all keys: regions that are `elsewhere` stand for the rows that it does not hold.
class Grafter {
 public:
  // Region ids are unique within one store only, so each region that is made here gets a new one.
  explicit Grafter(HybridClock& clock) : clock_(clock) {}

  // The state's latest schema and its snapshots, without any rows.
  [[nodiscard]] TableState Hollow(const TableState& state) const;
  // Those rows of `into`, and of its snapshots, become as `from` has them. Neither may have them in a MemStore.
  // A snapshot that `from` has not heard of gets the rows as they are.
  void Graft(TableState& into, const TableState& from, const RowRange& rows, uint64_t epoch) const;
  void Remove(TableState& state, const RowRange& rows) const { Graft(state, Hollow(state), rows, 0); }

  // Those rows of a flushed state. Reports each file that they need.
  [[nodiscard]] Parcel Wrap(
      const TableState& state, const RowRange& rows, const std::function<void(FileId)>& needs = [](FileId) {}) const;

 private:
  using Regions = std::vector<std::shared_ptr<const Region>>;

  [[nodiscard]] std::shared_ptr<const Region> Clip(const RegionRecord& region, const RowRange& rows,
                                                   uint64_t epoch) const;
  void Splice(Regions& into, const Regions& from, const RowRange& rows, uint64_t epoch) const;

  HybridClock& clock_;
};

// Takes a lease on the parcel's files. `schema` is for a new table, whose parcel is empty.
TableState Unwrap(const Parcel& parcel, const TableSchema& schema, const std::shared_ptr<FileSet>& files);

// For reading meta whose files will not be opened.
std::shared_ptr<FileSet> InertFiles();

// Cuts rows into a few ranges of whole regions, so that several servers can share them.
std::vector<RowRange> Portions(const TableState& state, const RowRange& rows);

}  // namespace cellfs
