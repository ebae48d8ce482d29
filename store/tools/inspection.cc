#include "store/tools/inspection.h"

#include <fmt/format.h>

#include "store/model/error.h"

namespace cellfs {
namespace {

void EachUseIn(const TableState& table, const TableState& holder, const std::string& role,
               const std::function<void(const FileUse&)>& visit) {
  const std::string history = "the history of ";
  for (const auto& region : holder.regions) {
    for (const Store& store : region->record->stores) {
      const bool dropped = holder.DeathOf(store.family) != kEndOfTime;
      for (const FileRef& ref : store.files) {
        visit({table, holder, *region->record, store.family, ref, dropped ? history : role});
      }
      for (const FileRef& ref : store.history) visit({table, holder, *region->record, store.family, ref, history});
    }
  }
}

}  // namespace

Inspection::Inspection(std::shared_ptr<Disk> disk, WallClock clock) {
  constexpr uint64_t kCacheBytes = 64 << 20;
  const std::optional<Root> root = ReadRoot(*disk);
  if (!root) throw Error(Fault::kNotFound, "{} holds no store", disk->Location());
  files_ = std::make_shared<FileSet>(std::move(disk), std::move(clock), kCacheBytes);
  const auto note = [this](std::string_view message) { log_damage_.emplace_back(message); };
  recovered_ = Recover(files_, *root, {.read_only = true, .on_log_damage = note});
  for (auto& [id, state] : recovered_.tables) tables_[id] = std::make_shared<TableState>(std::move(state));
}

std::string Inspection::PathOf(const TableState& table) const {
  const TableInfo& info = table.schema().info;
  const auto parent = tables_.find(EntryOf(info.parent));
  return (parent == tables_.end() ? "?" : parent->second->schema().info.name) + '/' + info.name;
}

std::string FamilyName(const TableState& table, FamilyId family) {
  for (const auto& schema : table.schemas) {
    const FamilyLayout* layout = schema->FindLayout(family);
    if (layout == &schema->rows) return "";
    if (layout) return schema->info.families[layout - schema->layouts.data()].name;
  }
  return fmt::format("#{}", static_cast<uint32_t>(family));
}

void EachFileUse(const TableStates& tables, const std::function<void(const FileUse&)>& visit) {
  for (const auto& [id, table] : tables) {
    EachUseIn(*table, *table, "", visit);
    for (const auto& [name, snapshot] : table->snapshots) {
      EachUseIn(*table, snapshot->state, fmt::format("the snapshot {} of ", Quoted(name)), visit);
    }
  }
}

}  // namespace cellfs
