#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "store/region/region.h"
#include "store/region/table_schema.h"

namespace cellfs {

struct Snapshot;

// All that a table consists of. A state never changes once readers can see it: a change is made on a copy.
// A namespace is on record as a table without regions, which gives it a name, attributes and a past in the same way.
struct TableState {
  std::vector<std::shared_ptr<const TableSchema>> schemas;  // Oldest first, as far back as rewinding needs.
  std::vector<std::shared_ptr<const Region>> regions;       // By start key, covering every key.
  std::map<std::string, std::shared_ptr<const Snapshot>, std::less<>> snapshots;

  [[nodiscard]] const TableSchema& schema() const { return *schemas.back(); }
  // Null before the table's oldest schema.
  [[nodiscard]] const TableSchema* SchemaAt(Timestamp time) const;
  // From the latest schema that has it, or null.
  [[nodiscard]] const FamilyLayout* FindLayout(FamilyId id) const;
  // When the family or its table was dropped: kEndOfTime if neither was, and 0 if that is off the record.
  [[nodiscard]] Timestamp DeathOf(FamilyId id) const;
  [[nodiscard]] size_t RegionIndex(std::string_view row) const;
  [[nodiscard]] const Region& RegionOf(std::string_view row) const { return *regions[RegionIndex(row)]; }
  [[nodiscard]] std::vector<std::string> RegionStarts() const;
  // History before this time is gone.
  [[nodiscard]] Timestamp Horizon() const;

  // Begins a new schema at `commit`, unless the last began there, and returns it for changing.
  TableSchema& EditSchema(Timestamp commit);
  // Replaces the region by a copy for changing. Throws unless the region is still there, under the same owner.
  std::pair<Region&, RegionRecord&> EditRegion(const RegionRecord& expected);
};

struct Snapshot {
  Timestamp taken = 0;
  TableState state;  // One schema, and regions without MemStores or history.

  // When it is read. Each server of a cluster freezes its regions a moment after the master has named the snapshot.
  [[nodiscard]] Timestamp Time() const;
};

}  // namespace cellfs
