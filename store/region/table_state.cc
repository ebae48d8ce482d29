#include "store/region/table_state.h"

#include <algorithm>
#include <ranges>

#include "store/model/error.h"

namespace cellfs {

const TableSchema* TableState::SchemaAt(Timestamp time) const {
  const auto after = std::ranges::upper_bound(schemas, time, {}, [](const auto& schema) { return schema->since; });
  return after == schemas.begin() ? nullptr : std::prev(after)->get();
}

const FamilyLayout* TableState::FindLayout(FamilyId id) const {
  for (const auto& schema : std::views::reverse(schemas)) {
    if (const FamilyLayout* layout = schema->FindLayout(id)) return layout;
  }
  return nullptr;
}

Timestamp TableState::DeathOf(FamilyId id) const {
  Timestamp death = kEndOfTime;
  for (const auto& schema : std::views::reverse(schemas)) {
    if (!schema->dropped && schema->FindLayout(id)) return death;
    death = schema->since;
  }
  return 0;
}

size_t TableState::RegionIndex(std::string_view row) const {
  const auto start = [](const auto& region) { return std::string_view(region->record->rows.start); };
  return std::ranges::upper_bound(regions.begin() + 1, regions.end(), row, {}, start) - regions.begin() - 1;
}

std::vector<std::string> TableState::RegionStarts() const {
  std::vector<std::string> starts;
  starts.reserve(regions.size());
  for (const auto& region : regions) starts.push_back(region->record->rows.start);
  return starts;
}

Timestamp TableState::Horizon() const {
  Timestamp horizon = 0;
  for (const auto& region : regions) horizon = std::max(horizon, region->record->horizon);
  return horizon;
}

TableSchema& TableState::EditSchema(Timestamp commit) {
  auto copy = std::make_shared<TableSchema>(schema());
  if (copy->since == commit) {
    schemas.pop_back();
  } else {
    copy->first = false;
  }
  copy->since = commit;
  schemas.push_back(copy);
  return *copy;
}

std::pair<Region&, RegionRecord&> TableState::EditRegion(const RegionRecord& expected) {
  std::shared_ptr<const Region>& slot = regions[RegionIndex(expected.rows.start)];
  if (slot->record->id != expected.id || slot->record->epoch != expected.epoch) {
    throw Error(Fault::kStale, "the region that begins at {} has changed hands", Quoted(expected.rows.start));
  }
  auto record = std::make_shared<RegionRecord>(*slot->record);
  auto region = std::make_shared<Region>(*slot);
  region->record = record;
  slot = region;
  return {*region, *record};
}

Timestamp Snapshot::Time() const {
  Timestamp time = taken;
  for (const auto& region : state.regions) time = std::max(time, region->record->clock_floor);
  return time;
}

}  // namespace cellfs
