#include "store/engine/catalog.h"

#include <algorithm>

namespace cellfs {
namespace {

void CheckNoSnapshots(const TableState& state) {
  if (!state.snapshots.empty()) {
    throw Error(Fault::kBusy, "the table has the snapshot {}", Quoted(state.snapshots.begin()->first))
        .WithRemedy("release its snapshots with rmdir TABLE/@snapshots/NAME");
  }
}

void MarkDropped(TableState& state, Timestamp commit) {
  CheckNoSnapshots(state);
  state.EditSchema(commit).dropped = true;
}

void CheckNotBuiltIn(TableId id) {
  if (id == EntryOf(kDefaultNamespace)) throw Error(Fault::kNotPermitted, "the namespace 'default' always exists");
}

}  // namespace

std::optional<TableInfo> Catalog::Get(TableId id, std::optional<Timestamp> at) const {
  if (at) CheckReadable(*at);
  const auto entry = core_.FindTable(id);
  const TableSchema* schema = entry ? SchemaThen(*entry->state, at.value_or(kEndOfTime)) : nullptr;
  return schema ? std::optional(schema->info) : std::nullopt;
}

std::vector<TableInfo> Catalog::List(NamespaceId parent, std::optional<Timestamp> at) const {
  if (at) CheckReadable(*at);
  std::vector<TableInfo> entries;
  for (const auto& [table, state] : core_.AllTables()) {
    const TableSchema* schema = SchemaThen(*state, at.value_or(kEndOfTime));
    if (schema && schema->info.parent == parent && table->id() != EntryOf(kRootNamespace))
      entries.push_back(schema->info);
  }
  std::ranges::sort(entries, {}, &TableInfo::name);
  return entries;
}

std::optional<TableId> Catalog::Find(NamespaceId parent, std::string_view name, std::optional<Timestamp> at) const {
  if (!at) return name.empty() ? std::nullopt : core_.FindByName(parent, name);
  const std::vector<TableInfo> entries = List(parent, at);
  const auto found = std::ranges::find(entries, name, &TableInfo::name);
  return found == entries.end() ? std::nullopt : std::optional(found->id);
}

TableId Catalog::Create(NamespaceId parent, std::string_view name, const Attributes& attributes) {
  CheckSchemaName(name);
  const std::lock_guard lock(mutex_);
  Batch batch;
  Touch(parent, batch);
  if (core_.FindByName(parent, name)) throw Error(Fault::kExists, "{} exists", Quoted(name));
  const auto id = static_cast<TableId>(core_.clock().Tick());
  batch.Change(std::make_shared<Table>(id), [&](TableState& state, Timestamp commit) {
    state = NewEntry({id, parent, std::string(name), attributes, commit});
  });
  core_.Commit(batch);
  return id;
}

void Catalog::Drop(TableId id, Contents contents) {
  const std::lock_guard lock(mutex_);
  const auto [table, state] = Changeable(id);
  const TableLock table_lock(*table);
  CheckRemovable(*table, contents);
  Batch batch;
  batch.Change(table, MarkDropped);
  Touch(state->schema().info.parent, batch);
  core_.Commit(batch);
}

void Catalog::Move(TableId id, NamespaceId parent, std::string_view name, IfExists if_exists) {
  CheckSchemaName(name);
  CheckNotBuiltIn(id);
  const std::lock_guard lock(mutex_);
  const auto [table, state] = Changeable(id);
  Batch batch;
  TableLock replaced_lock;
  if (const auto replaced_id = core_.FindByName(parent, name)) {
    if (if_exists == IfExists::kFail) throw Error(Fault::kExists, "{} exists", Quoted(name));
    if (replaced_id == id) return;
    const auto replaced = Changeable(*replaced_id).table;
    replaced_lock = TableLock(*replaced);
    CheckRemovable(*replaced, Contents::kMustBeEmpty);
    batch.Change(replaced, MarkDropped);
  }
  batch.Change(table, [&](TableState& edited, Timestamp commit) {
    TableInfo& info = edited.EditSchema(commit).info;
    info.parent = parent;
    info.name = name;
  });
  Touch(state->schema().info.parent, batch);
  Touch(parent, batch);
  core_.Commit(batch);
}

void Catalog::SetAttributes(TableId id, const Attributes& changes) {
  const auto [table, state] = Changeable(id);
  const std::optional<Directory> as_table =
      state->regions.empty() ? std::nullopt : std::optional(MakeView(core_.Present(id))->AsDirectory());
  core_.Commit(table, [&](TableState& edited, Timestamp commit) {
    TableInfo& info = edited.EditSchema(commit).info;
    info.attributes.mtime_ns = as_table.value_or(Directory{info.attributes, info.changed}).WithMtime().mtime_ns;
    info.attributes.Update(changes);
    info.changed = commit;
  });
}

void Catalog::Settle(Timestamp time) const {
  core_.Pause([time](const Core::Still& still) {
    if (time > still.time) throw Error(Fault::kOutOfRange, "the time {} is in the future", time);
  });
}

void Catalog::CheckReadable(Timestamp time) const {
  Settle(time);
  upkeep_.history.CheckCatalogKept(time);
}

Core::TableAndState Catalog::Changeable(TableId id) const {
  if (id == EntryOf(kSystemNamespace) || id == kMetaTable) {
    throw Error(Fault::kReadOnly, "the namespace {} is read-only", kSystemNamespaceName);
  }
  auto entry = core_.FindTable(id);
  if (!entry || entry->state->schema().dropped) throw Error(Fault::kNotFound, "the directory no longer exists");
  return std::move(*entry);
}

void Catalog::CheckRemovable(const Table& table, Contents contents) const {
  CheckNotBuiltIn(table.id());
  const auto state = core_.StateOf(table);
  CheckNoSnapshots(*state);
  if (contents == Contents::kDiscard) return;
  const bool empty = state->regions.empty() ? core_.Children(static_cast<NamespaceId>(table.id())).empty()
                                            : !MakeScanner(core_.Present(table.id()), {.empty_rows = true})->NextRow();
  if (!empty) throw Error(Fault::kNotEmpty, "{} is not empty", Quoted(state->schema().info.name));
}

void Catalog::Touch(NamespaceId parent, Batch& batch) const {
  batch.Change(Changeable(EntryOf(parent)).table, [](TableState& state, Timestamp commit) {
    TableInfo& info = state.EditSchema(commit).info;
    info.attributes.mtime_ns.reset();
    info.changed = commit;
  });
}

}  // namespace cellfs
