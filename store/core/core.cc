#include "store/core/core.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {
namespace {

Error NoSuchTable() { return {Fault::kNotFound, "the table no longer exists"}; }

}  // namespace

// One commit, from the copies of the states that it changes to their publication.
class Core::Committer {
 public:
  Committer(Core& core, Batch& batch) : core_(core), batch_(batch) {}

  Timestamp Run() {
    Log& log = core_.log();
    const std::lock_guard lock(core_.commit_mutex_);
    commit_ = core_.clock().Tick();
    if (batch_.last_step_ != 0) core_.clock().Observe(commit_ + static_cast<Timestamp>(batch_.last_step_));
    const size_t data_items = batch_.items_.size();
    RunEdits();
    WriteRecord(log);
    for (const Batch::Item& item : std::span(batch_.items_).first(data_items)) Apply(item, log.id());
    Publish(std::span(batch_.items_).first(data_items));
    return commit_;
  }

 private:
  struct Copy {
    std::shared_ptr<Table> table;
    std::shared_ptr<const TableState> before;  // Kept so that it is not freed under a lock.
    std::shared_ptr<TableState> after;
  };

  TableState& CopyOf(const std::shared_ptr<Table>& table) {
    Copy& copy = copies_[table.get()];
    if (!copy.table) {
      const auto before = table->state_ ? table->state_ : std::make_shared<const TableState>();
      copy = {table, before, std::make_shared<TableState>(*before)};
    }
    return *copy.after;
  }

  [[nodiscard]] const TableState& StateOf(Table* table) const {
    const auto found = copies_.find(table);
    return found == copies_.end() ? *table->state_ : *found->second.after;
  }

  void RunEdits() {
    for (const auto& [table, edit] : batch_.edits_) {
      if (table->state_ && table->state_->schemas.empty()) throw NoSuchTable();
      edit(CopyOf(table), commit_);
    }
    const auto log_row = [this](const Entry& row) { batch_.Add(nullptr, kMetaFamily, row); };
    for (const auto& [table, copy] : copies_) {
      if (core_.options_.replica && !batch_.follows_master_ && copy.before->schemas != copy.after->schemas) {
        throw Error(Fault::kNotFound, "the table's families have changed meanwhile");
      }
      DiffMeta(table->id(), *copy.before, *copy.after, log_row);
    }
    for (const auto& [key, value] : batch_.notes_) {
      const Note note{commit_, value.value_or("")};
      ReportNote(key, value ? &note : nullptr, log_row);
    }
  }

  void WriteRecord(Log& log) {
    CommitRecordBuilder& record = core_.record_;
    record.Begin(commit_);
    std::optional<RegionTag> last_tag;
    StoredValue unsynced;
    for (const Batch::Item& item : batch_.items_) {
      RegionTag tag{kMetaRegion};
      if (item.table) {
        const RegionRecord& region = *StateOf(item.table).RegionOf(batch_.RowOf(item)).record;
        tag = {region.id, region.epoch, item.rows_changed};
      }
      if (std::exchange(last_tag, tag) != tag) record.AddRegion(tag);
      record.AddEntry(item.family, batch_.RowOf(item), batch_.BodyOf(item));
      if (!item.chunked) continue;
      EachExtent(batch_.BodyOf(item), [&](const StoredExtent& extent) {
        auto pack = core_.files_->FindPack(extent.pack);
        if (pack->IsSynced(extent.chunk)) return;
        unsynced.Add(extent);
        unsynced_packs_.insert(std::move(pack));
      });
    }
    if (!unsynced.extents.empty()) record.AddUnsyncedChunks(unsynced);
    for (const auto& pack : unsynced_packs_) log.DependOn(pack);
    log.Append(record.record());
  }

  void Apply(const Batch::Item& item, FileId log) {
    const std::string_view row = batch_.RowOf(item);
    const TableState& state = StateOf(item.table);
    const size_t index = state.RegionIndex(row);
    const Region& region = *state.regions[index];
    const bool has_room = !region.memstores.empty() && !region.memstores.front()->frozen();
    MemStore& memstore = has_room ? *region.memstores.front() : AddMemStore(*item.table, index, log);
    const uint64_t bytes_before = has_room ? memstore.bytes() : 0;
    memstore.Add(item.family, row, batch_.BodyOf(item), commit_);
    if (item.rows_changed) memstore.NoteRowsChanged(commit_);
    if (item.chunked) {
      EachExtent(batch_.BodyOf(item), [&](const StoredExtent& it) { memstore.Hold(core_.files_->FindPack(it.pack)); });
    }
    if (memstore.bytes() != bytes_before) core_.memstore_bytes_ += memstore.bytes() - bytes_before;
  }

  MemStore& AddMemStore(const Table& table, size_t index, FileId log) {
    std::shared_ptr<const Region>& slot = CopyOf(core_.tables_.at(table.id())).regions[index];
    auto region = std::make_shared<Region>(*slot);
    region->memstores.insert(region->memstores.begin(), std::make_shared<MemStore>(log, commit_));
    slot = region;
    return *region->memstores.front();
  }

  void Publish(std::span<const Batch::Item> data) {
    const std::lock_guard lock(core_.state_mutex_);
    for (const auto& [table, copy] : copies_) core_.Publish(copy.table, copy.after);
    for (const Batch::Item& item : data) {
      item.table->last_change_ = commit_;
      if (item.rows_changed) item.table->rows_changed_ = commit_;
    }
    for (const auto& [table, rows_changed] : batch_.ingested_) {
      table->last_change_ = commit_;
      if (rows_changed) table->rows_changed_ = commit_;
    }
    for (auto& [key, value] : batch_.notes_) {
      if (value) {
        core_.notes_[std::move(key)] = {commit_, std::move(*value)};
      } else {
        core_.notes_.erase(key);
      }
    }
    if (!data.empty() || !batch_.ingested_.empty()) core_.last_write_.store(commit_, std::memory_order_relaxed);
    if (!batch_.edits_.empty()) ++core_.meta_changes_;
    core_.visible_ = commit_;
  }

  Core& core_;
  Batch& batch_;
  Timestamp commit_ = 0;
  std::map<Table*, Copy> copies_;
  std::set<std::shared_ptr<Pack>> unsynced_packs_;
};

Core::Core(std::shared_ptr<FileSet> files, EngineOptions options, std::map<TableId, TableState> tables, Notes notes)
    : files_(std::move(files)),
      options_(std::move(options)),
      packs_(files_, options_.pack_bytes,
             // Starts a large value on its way to the disk while the rest of it is still being written.
             [this](std::shared_ptr<Pack> pack) { log().DependOn(std::move(pack)); }),
      last_write_(clock().Peek()),
      notes_(std::move(notes)),
      visible_(clock().Peek()) {
  for (auto& [id, state] : tables) {
    auto table = std::make_shared<Table>(id);
    for (const auto& region : state.regions) {
      table->last_change_ = std::max(table->last_change_, region->record->clock_floor);
      table->rows_changed_ = std::max(table->rows_changed_, region->record->rows_changed);
      for (const auto& memstore : region->memstores) {
        table->last_change_ = std::max(table->last_change_, memstore->last_commit());
        table->rows_changed_ = std::max(table->rows_changed_, memstore->rows_changed());
        memstore_bytes_ += memstore->bytes();
      }
    }
    Publish(table, std::make_shared<TableState>(std::move(state)));
  }
}

void Core::StartLog(const LogHeader& header, std::function<void()> on_commit) {
  log_.emplace(files_, header);
  on_commit_ = std::move(on_commit);
}

Log& Core::log() {
  if (!log_) throw Error(Fault::kReadOnly, "the store is open for reading only");
  return *log_;
}

std::vector<Core::TableAndState> Core::AllTables() const {
  const std::lock_guard lock(state_mutex_);
  std::vector<TableAndState> all;
  all.reserve(tables_.size());
  for (const auto& [id, table] : tables_) all.push_back({table, table->state_});
  return all;
}

std::vector<std::shared_ptr<Table>> Core::Tables() const {
  std::vector<std::shared_ptr<Table>> tables;
  for (const auto& [table, state] : AllTables()) {
    if (!state->regions.empty()) tables.push_back(table);
  }
  return tables;
}

std::optional<Core::TableAndState> Core::FindTable(TableId id) const {
  const std::lock_guard lock(state_mutex_);
  const auto found = tables_.find(id);
  if (found == tables_.end()) return std::nullopt;
  return TableAndState{found->second, found->second->state_};
}

std::optional<TableId> Core::FindByName(NamespaceId parent, std::string_view name) const {
  const Name key(parent, name);
  const std::lock_guard lock(state_mutex_);
  const auto found = names_.find(key);
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<TableId> Core::Children(NamespaceId parent) const {
  const std::lock_guard lock(state_mutex_);
  std::vector<TableId> children;
  // Past the root itself, whose name is empty.
  for (auto at = names_.upper_bound({parent, ""}); at != names_.end() && at->first.first == parent; ++at) {
    children.push_back(at->second);
  }
  return children;
}

std::shared_ptr<Table> Core::UserTable(TableId id) const {
  if (id == kMetaTable) throw Error(Fault::kReadOnly, "the namespace {} is read-only", kSystemNamespaceName);
  const std::lock_guard lock(state_mutex_);
  const auto found = tables_.find(id);
  if (found == tables_.end() || found->second->state_->regions.empty()) throw NoSuchTable();
  CheckNotDropped(found->second->state_->schema());
  return found->second;
}

std::shared_ptr<const TableState> Core::StateOf(const Table& table) const {
  const std::lock_guard lock(state_mutex_);
  if (table.state_->schemas.empty()) throw NoSuchTable();
  return table.state_;
}

ViewBasis Core::Present(TableId id) const {
  std::unique_lock lock(state_mutex_);
  const auto found = tables_.find(id);
  if (found == tables_.end() || found->second->state_->regions.empty()) throw NoSuchTable();
  const Table& table = *found->second;
  ViewBasis basis{files_, table.state_, &table.state_->schema(), {visible_}, table.last_change_, table.rows_changed_};
  lock.unlock();
  basis.point.now = clock().Peek();
  return basis;
}

std::optional<Note> Core::FindNote(std::string_view key) const {
  const std::lock_guard lock(state_mutex_);
  const auto found = notes_.find(key);
  return found == notes_.end() ? std::nullopt : std::optional(found->second);
}

Notes Core::AllNotes() const {
  const std::lock_guard lock(state_mutex_);
  return notes_;
}

Timestamp Core::Commit(Batch& batch) {
  const Timestamp commit = Committer(*this, batch).Run();
  on_commit_();
  return commit;
}

Timestamp Core::Commit(std::shared_ptr<Table> table, Batch::Edit edit) {
  Batch batch;
  batch.Change(std::move(table), std::move(edit));
  return Commit(batch);
}

void Core::Pause(const std::function<void(const Still&)>& action) {
  const std::lock_guard lock(commit_mutex_);
  action({clock().Tick(), log_ ? log_->id() : FileId{}});
}

void Core::MakeDurable(std::span<const std::shared_ptr<StoreFile>> files) {
  if (files.empty()) return;
  for (const auto& file : files) {
    for (const PackUse& use : file->info().packs) use.pack->Sync();
  }
  try {
    files_->disk().SyncNames();
  } catch (const Error&) {
    // Other names may have been waiting for the same sync.
    log().Fail(std::current_exception());
    throw;
  }
}

void Core::NoteWrite() {
  last_write_ = clock().Peek();
  on_commit_();
}

void Core::Publish(const std::shared_ptr<Table>& table, std::shared_ptr<const TableState> state) {
  const TableSchema* before = table->state_ ? &table->state_->schema() : nullptr;
  const TableSchema* after = state->schemas.empty() ? nullptr : &state->schema();
  if (before != after) {
    // In a rename onto another table, that one may have given up or taken the name already.
    const auto named = before ? names_.find({before->info.parent, before->info.name}) : names_.end();
    if (named != names_.end() && named->second == table->id()) names_.erase(named);
    if (after && !after->dropped) names_[{after->info.parent, after->info.name}] = table->id();
    if (after) table->last_change_ = std::max(table->last_change_, after->since);
    if (!before) tables_.emplace(table->id(), table);
    if (!after) tables_.erase(table->id());
  }
  table->state_ = std::move(state);
}

void CheckNotDropped(const TableSchema& schema) {
  if (schema.dropped) throw NoSuchTable();
}

}  // namespace cellfs
