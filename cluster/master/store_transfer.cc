#include "cluster/master/store_transfer.h"

#include "cluster/master/catalog_changes.h"
#include "cluster/master/recovery.h"
#include "cluster/net/retry.h"
#include "cluster/replica/graft.h"
#include "store/engine/frozen.h"

namespace cellfs {

std::string StoreTransfer::operator()(const master_call::BeginBackup& /*call*/) {
  hold_ = reign_.sweeper.TakeHold();
  std::map<TableId, TableState> tables;
  const Grafter grafter(core_.clock());
  const auto files = InertFiles();
  reign_.ChangeSettled([&](const Ledger::Change& change) {
    reign_.fleet.AskEach(change.layout, ServersOf(change.layout), region_call::StandStill{change.before().version});
    tables = DecodeMeta(change.before().catalog, files, {});
    for (const auto& shipment :
         reign_.fleet.AskEach(change.layout, ServersOf(change.layout), region_call::CopyHoldings())) {
      core_.clock().Observe(shipment.legacy.clock);
      for (const auto& [table, holding] : shipment.holdings) {
        TableState& state = tables.at(table);
        grafter.Graft(state, Unwrap(holding.parcel.value(), state.schema(), files), holding.rows, 1);
      }
    }
  });
  Flusher::Captured captured{core_.clock().Tick()};
  for (auto& [id, state] : tables) captured.tables[id] = std::make_shared<TableState>(std::move(state));
  image_ = MakeBackupImage(core_, reign_.ledger.catalog().upkeep().collector.store_id(), std::move(captured));
  return image_->Manifest();
}

std::string_view StoreTransfer::operator()(const master_call::ReadFile& call) {
  constexpr uint32_t kLargestRead = 4 << 20;
  CheckBegun();
  if (call.size > kLargestRead || call.name.kind > FileKind::kPack) Decoder::Fail();
  buffer_.resize(call.size);
  Disk& disk = core_.files()->IsLeased(call.name.id) ? core_.files()->disk() : reign_.sweeper.data();
  disk.Read(call.name.ToString(), call.offset, buffer_);
  return buffer_;
}

Done StoreTransfer::operator()(const master_call::BeginCopy& call) {
  copy_ = call;
  std::ignore = Newcomers();
  // What an earlier attempt has left.
  Retry(kUsualPatience, [this](Deadline) { return reign_.fleet.AwaitSettled() && reign_.sweeper.Sweep(); });
  ReserveNames();
  hold_ = reign_.sweeper.TakeHold();
  return {};
}

Done StoreTransfer::operator()(const master_call::WriteFile& call) {
  CheckBegun();
  if (call.name.kind > FileKind::kPack || !copy_.files.contains(call.name.id)) Decoder::Fail();
  Disk& data = reign_.sweeper.data();
  if (!draft_) draft_ = data.Create(draft_name_ = RandomName());
  draft_->Append(call.bytes);
  if (!call.last) return {};
  std::exchange(draft_, nullptr)->Sync();
  data.Rename(draft_name_, call.name.ToString());
  return {};
}

Done StoreTransfer::operator()(const master_call::EndCopy& call) {
  CheckBegun();
  reign_.sweeper.data().SyncNames();
  Timestamp version = 0;
  {
    Ledger::Change change(reign_.ledger);
    const Grafter grafter(core_.clock());
    region_call::Shipment shipment{.legacy = {call.clock}};
    Batch batch;
    for (const auto& [id, state] : Newcomers()) {
      TableState entry{state.schemas};
      if (!state.regions.empty()) {
        entry.regions = NewEntry(state.schema().info).regions;
        for (const auto& [name, snapshot] : state.snapshots) {
          entry.snapshots[name] =
              std::make_shared<Snapshot>(Snapshot{snapshot->taken, {snapshot->state.schemas, entry.regions}});
        }
        for (const RowRange& rows : Portions(state, {})) {
          shipment.holdings.emplace_back(id, Holding{rows, kNobody, grafter.Wrap(state, rows)});
        }
      }
      batch.Change(std::make_shared<Table>(id), [entry](TableState& added, Timestamp) { added = entry; });
    }
    // So that clients see that the catalog has changed.
    batch.Change(core_.FindTable(EntryOf(kRootNamespace)).value().table,
                 [](TableState& root, Timestamp commit) { root.EditSchema(commit); });
    Receive(std::move(shipment), kNobody, change);
    change.Commit(std::move(batch));
    version = change.before().version;
  }
  Spread(reign_, version);
  hold_.reset();
  return {};
}

void StoreTransfer::CheckBegun() const {
  if (!hold_) throw Error(Fault::kStale, "the master changed during the copy").WithRemedy("run the command again");
}

void StoreTransfer::ReserveNames() {
  const auto taken = [] {
    return Error(Fault::kExists, "the cluster has files with the names of the store's")
        .WithRemedy("copy into a new cluster");
  };
  for (const DiskEntry& file : reign_.sweeper.data().List()) {
    if (const auto name = FileName::Parse(file.name); name && copy_.files.contains(name->id)) throw taken();
  }
  const bool ours = copy_.store_id == reign_.ledger.catalog().upkeep().collector.store_id();
  Ledger::Change change(reign_.ledger);
  for (const auto& [file, size] : copy_.files) {
    if (!ours && change.layout.servers.contains(SeriesOf(file))) throw taken();
    change.layout.next_series = std::max(change.layout.next_series, SeriesOf(file));
  }
  std::ignore = change.TakeSeries();
  change.Commit();
}

std::map<TableId, TableState> StoreTransfer::Newcomers() const {
  std::map<TableId, TableState> entries = DecodeMeta(copy_.meta, InertFiles(), copy_.files);
  for (const auto& [id, state] : BuiltInTables()) entries.erase(id);
  for (const auto& [id, state] : entries) {
    const TableInfo& info = state.schema().info;
    if (core_.FindTable(id) || (!state.schema().dropped && core_.FindByName(info.parent, info.name))) {
      throw Error(Fault::kExists, "the cluster has {} already, or had it within the rewind window", Quoted(info.name))
          .WithRemedy("copy into a new cluster, or rename what has that name");
    }
  }
  return entries;
}

}  // namespace cellfs
