#include "cluster/replica/replica.h"

#include <algorithm>

#include "store/engine/frozen.h"

namespace cellfs {
namespace {

constexpr const char* kRetiredNote = "done";

EngineOptions AsReplica(EngineOptions options) {
  options.replica = true;
  options.reserve_bytes = 0;
  return options;
}

// How one table must change to agree with an assignment.
class TableChange {
 public:
  TableChange(const TableState& local, const TableState& catalog, std::span<const Holding> holdings, ServerId server)
      : catalog_(catalog) {
    const auto since = [](const auto& schema) { return schema->since; };
    const auto identity = [](const auto& it) { return std::tie(it.first, it.second->taken); };
    schemas_differ_ = !std::ranges::equal(local.schemas, catalog.schemas, {}, since, since);
    snapshots_differ_ = !std::ranges::equal(local.snapshots, catalog.snapshots, {}, identity, identity);
    for (const Holding& holding : holdings) {
      const bool ours = holding.server == server;
      const auto [least, greatest] = EpochsOf(local, holding.rows);
      if (!ours && greatest > 0) leaving_.push_back(holding.rows);
      if (ours && holding.parcel && std::cmp_less(least, holding.parcel->epoch)) coming_.push_back(&holding);
      if (ours && !holding.parcel && least == 0) {
        throw Error(Fault::kIo, "the server's store lacks its rows of {} from {} on",
                    Quoted(catalog.schema().info.name), Quoted(holding.rows.start));
      }
    }
  }

  [[nodiscard]] bool empty() const { return !schemas_differ_ && !snapshots_differ_ && !moves_rows(); }
  [[nodiscard]] bool moves_rows() const { return !leaving_.empty() || !coming_.empty(); }

  [[nodiscard]] bool NeedsFlushed(const RowRange& rows) const {
    return snapshots_differ_ || std::ranges::any_of(leaving_, [&](const RowRange& it) { return Overlap(it, rows); }) ||
           std::ranges::any_of(coming_, [&](const Holding* it) { return Overlap(it->rows, rows); });
  }

  void Apply(TableState& state, const Grafter& grafter, const std::shared_ptr<FileSet>& files) const {
    if (state.regions.empty() && !catalog_.regions.empty()) state.regions = grafter.Hollow(catalog_).regions;
    // Those that it has stay the same objects, so that they are not logged again.
    auto schemas = catalog_.schemas;
    for (auto& schema : schemas) {
      const auto known = std::ranges::lower_bound(state.schemas, schema->since, {}, &TableSchema::since);
      if (known != state.schemas.end() && (*known)->since == schema->since) schema = *known;
    }
    state.schemas = std::move(schemas);
    auto known = std::exchange(state.snapshots, {});
    for (const auto& [name, named] : catalog_.snapshots) {
      const bool has_it = known.contains(name) && known[name]->taken == named->taken;
      state.snapshots[name] =
          has_it ? known[name]
                 : std::make_shared<const Snapshot>(Snapshot{named->taken, Freeze(state, named->state.schemas.back())});
    }
    for (const RowRange& rows : leaving_) grafter.Remove(state, rows);
    for (const Holding* holding : coming_) {
      grafter.Graft(state, Unwrap(*holding->parcel, state.schema(), files), holding->rows, holding->parcel->epoch);
    }
  }

 private:
  // The least and the greatest.
  static std::pair<uint64_t, uint64_t> EpochsOf(const TableState& state, const RowRange& rows) {
    if (state.regions.empty()) return {0, 0};
    std::pair<uint64_t, uint64_t> epochs(UINT64_MAX, 0);
    for (const auto& region : std::span(state.regions).subspan(state.RegionIndex(rows.start))) {
      if (rows.EndsBy(region->record->rows.start)) break;
      epochs = {std::min(epochs.first, region->record->epoch), std::max(epochs.second, region->record->epoch)};
    }
    return epochs;
  }

  const TableState& catalog_;
  bool schemas_differ_ = false;
  bool snapshots_differ_ = false;
  std::vector<RowRange> leaving_;
  std::vector<const Holding*> coming_;
};

}  // namespace

Replica::Replica(SharedRoot& root, const std::string& folder, ServerId server, EngineOptions options)
    : server_(server),
      disk_(std::make_shared<ServerDisk>(root, folder, options)),
      engine_(Engine::Open(disk_, AsReplica(std::move(options)))),
      grafter_(core().clock()),
      receipts_(core()) {}

std::shared_ptr<const Replica::Following> Replica::following() const {
  const std::lock_guard lock(following_mutex_);
  return following_;
}

void Replica::Follow(const Assignment& assignment) {
  const std::lock_guard lock(change_mutex_);
  if (retiring_ || assignment.version <= following()->version) return;
  const Layout& layout = assignment.layout;
  core().clock().Observe(std::max(assignment.version, layout.legacy.clock));
  receipts_.Adopt(layout.legacy.receipts);

  auto next = std::make_shared<Following>(Following{assignment.version, layout.For(kNobody), 1});
  const std::map<TableId, TableState> catalog = DecodeMeta(assignment.catalog, core().files(), {});
  for (const auto& [table, state] : core().AllTables()) {
    if (!catalog.contains(table->id())) FollowTable(table->id(), nullptr, layout);
  }
  for (const auto& [id, state] : catalog) {
    FollowTable(id, &state, layout);
    next->catalog_version = std::max(next->catalog_version, state.schema().since);
    if (!state.schema().dropped) next->entries.push_back(state.schema().info);
  }
  core().log().Sync();
  for (const auto& [id, state] : catalog) served_.Serve(id, layout.RowsOf(server_, id));
  const std::lock_guard following_lock(following_mutex_);
  following_ = next;
  catalog_version_ = next->catalog_version;
}

void Replica::FollowTable(TableId id, const TableState* catalog, const Layout& layout) {
  Flusher& flusher = engine_->upkeep().flusher;
  const auto found = core().FindTable(id);
  const auto table = found ? found->table : std::make_shared<Table>(id);
  Batch batch;
  batch.FollowMaster();
  if (!catalog) {
    served_.Serve(id, {});
    flusher.FlushTable(id);
    batch.Change(table, [](TableState& state, Timestamp) { state = {}; });
    core().Commit(batch);
    return;
  }

  const auto holdings = layout.tables.find(id);
  const auto local = found ? found->state : std::make_shared<const TableState>();
  const TableChange change(*local, *catalog,
                           holdings == layout.tables.end() ? std::span<const Holding>() : holdings->second, server_);
  if (change.empty()) return;
  const auto flush = [&] {
    const auto unflushed = [&](const Region& it) {
      return !it.memstores.empty() && change.NeedsFlushed(it.record->rows);
    };
    if (!found || std::ranges::none_of(core().StateOf(*table)->regions, [&](const auto& it) { return unflushed(*it); }))
      return;
    flusher.Flush([&](TableId other, const Region& region) { return other == id && unflushed(region); });
  };
  // Most of it before writers have to wait.
  flush();
  const TableLock lock(*table);
  flush();
  batch.Change(table, [&](TableState& state, Timestamp) { change.Apply(state, grafter_, core().files()); });
  if (change.moves_rows()) batch.NoteIngest(*table, false);
  core().Commit(batch);
}

region_call::Shipment Replica::HandOver(const region_call::HandOver& call) {
  const std::lock_guard lock(change_mutex_);
  CheckFollows(call.version);
  if (!Covers(following()->layout.RowsOf(server_, call.table), call.rows)) {
    throw Error(Fault::kMoved, "this server does not hold those rows");
  }
  engine_->upkeep().flusher.Flush([&](TableId table, const Region& region) {
    return table == call.table && Overlap(region.record->rows, call.rows);
  });
  served_.Suspend(call.table, call.rows);
  return Ship({{call.table, {call.rows}}});
}

void Replica::StandStill(const region_call::StandStill& call) {
  const std::lock_guard lock(change_mutex_);
  CheckFollows(call.version);
  FlushAndSuspend(call.table);
}

std::optional<std::string> Replica::FindAnyRow(const region_call::FindAnyRow& call) {
  const std::lock_guard lock(change_mutex_);
  CheckFollows(call.version);
  ScanSpec spec{.empty_rows = true};
  if (call.family) spec.columns = {{*call.family}};
  const auto find = [&] { return std::optional<std::string>(engine_->Read(call.table)->Scan(spec)->NextRow()); };
  // A table that is in use need not stop for this.
  if (auto row = find()) return row;
  served_.Suspend(call.table, {});
  return find();
}

region_call::Shipment Replica::CopyHoldings() {
  const std::lock_guard lock(change_mutex_);
  std::map<TableId, ServedRows::Ranges> rows;
  for (const auto now = following(); const auto& [table, holdings] : now->layout.tables) {
    if (core().FindTable(table)) rows[table] = now->layout.RowsOf(server_, table);
  }
  return Ship(rows);
}

void Replica::Restore(TableId table, const Moment& moment, std::string_view prefix) {
  const std::lock_guard lock(change_mutex_);
  engine_->Restore(table, moment, prefix);
}

void Replica::Retire() {
  const std::lock_guard lock(change_mutex_);
  retiring_ = true;
  FlushAndSuspend(std::nullopt);
  // Its commit is also later than every read.
  Batch batch;
  batch.SetNote(kRetiredNote, "");
  core().Commit(batch);
  engine_->Close();
}

bool Replica::retired() const { return core().FindNote(kRetiredNote).has_value(); }

void Replica::FlushAndSuspend(std::optional<TableId> table) {
  // That leaves little for the flush that requests have to wait for.
  engine_->upkeep().flusher.Flush([&](TableId id, const Region&) { return table.value_or(id) == id; });
  for (const auto now = following(); const auto& [id, holdings] : now->layout.tables) {
    if (table.value_or(id) == id) served_.Suspend(id, {});
  }
}

void Replica::CheckFollows(Timestamp version) const {
  if (retiring_ || following()->version != version)
    throw Error(Fault::kTryAgain, "the server follows another assignment");
}

region_call::Shipment Replica::Ship(const std::map<TableId, ServedRows::Ranges>& rows) {
  // Others will know a pack by its size.
  core().packs().CloseAll();
  const Flusher::Captured captured = engine_->upkeep().flusher.Flush([&](TableId table, const Region& region) {
    return rows.contains(table) &&
           std::ranges::any_of(rows.at(table), [&](const RowRange& it) { return Overlap(it, region.record->rows); });
  });
  core().log().Sync();
  region_call::Shipment shipment{.legacy = {core().clock().Tick(), receipts_.All()}};
  for (const auto& [table, ranges] : rows) {
    for (const RowRange& range : ranges) {
      const TableState& state = *captured.tables.at(table);
      for (const RowRange& portion : Portions(state, range)) {
        Parcel parcel = grafter_.Wrap(state, portion, [this](FileId file) { disk_->Share(file); });
        shipment.holdings.emplace_back(table, Holding{portion, kNobody, std::move(parcel)});
      }
    }
  }
  return shipment;
}

}  // namespace cellfs
