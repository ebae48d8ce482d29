#include "store/core/table.h"

#include <algorithm>

namespace cellfs {

TableState NewEntry(const TableInfo& info) {
  TableState state{{std::make_shared<TableSchema>(TableSchema{.since = info.changed, .first = true, .info = info})}};
  if (info.parent != kRootNamespace) {
    auto record = std::make_shared<RegionRecord>(RegionRecord{.id = static_cast<RegionId>(info.id)});
    state.regions.push_back(std::make_shared<Region>(Region{std::move(record)}));
  }
  return state;
}

TableStates BuiltInTables() {
  TableStates tables;
  const auto add = [&](TableId id, NamespaceId parent, std::string_view name) {
    auto state = std::make_shared<TableState>(NewEntry({.id = id, .parent = parent, .name = std::string(name)}));
    tables[id] = state;
    return state;
  };
  add(EntryOf(kRootNamespace), kRootNamespace, "");
  add(EntryOf(kDefaultNamespace), kRootNamespace, kDefaultNamespaceName);
  add(EntryOf(kSystemNamespace), kRootNamespace, kSystemNamespaceName);
  add(kMetaTable, kSystemNamespace, "meta")->EditSchema(0).AddFamily({"info", {.versions = 1}});
  return tables;
}

TableLock::TableLock(Table& first, Table& second) {
  std::vector<std::mutex*> mutexes;
  for (Table* table : {&first, &second}) {
    for (std::mutex& mutex : table->row_locks_) mutexes.push_back(&mutex);
  }
  Take(std::move(mutexes));
}

void TableLock::Take(std::vector<std::mutex*> mutexes) {
  std::ranges::sort(mutexes, std::less<>());
  mutexes.erase(std::ranges::unique(mutexes).begin(), mutexes.end());
  for (std::mutex* mutex : mutexes) locks_.emplace_back(*mutex);
}

}  // namespace cellfs
