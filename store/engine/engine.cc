#include "store/engine/engine.h"

#include <random>

#include "store/bulk/bulk_import.h"
#include "store/bulk/move_directory.h"
#include "store/bulk/restore.h"
#include "store/engine/catalog.h"
#include "store/engine/frozen.h"
#include "store/engine/meta_view.h"
#include "store/engine/metrics.h"
#include "store/engine/purge.h"
#include "store/engine/row_writes.h"

namespace cellfs {
namespace {

// Hands each call to the part whose job it is.
class EmbeddedEngine final : public Engine {
 public:
  EmbeddedEngine(std::shared_ptr<FileSet> files, EngineOptions options, Recovered recovered)
      : core_(std::move(files), std::move(options), std::move(recovered.tables), std::move(recovered.notes)),
        upkeep_(core_, recovered),
        catalog_(core_, upkeep_),
        meta_view_(core_) {
    if (core_.options().read_only) return;
    // The new log will vouch that all this has reached the disk.
    Disk& disk = core_.files()->disk();
    for (const std::string& name : recovered.unsynced) disk.Sync(name);
    disk.SyncNames();
    for (const FileName& name : recovered.orphans) disk.Remove(name.ToString());
    const auto start_log = [&] { core_.StartLog(recovered.next_log, [this] { upkeep_.NoteCommit(); }); };
    try {
      start_log();
    } catch (const Error& error) {
      if (error.fault() != Fault::kNoSpace) throw;
      upkeep_.space.ReleaseReserve();
      start_log();
    }
    if (core_.options().background) upkeep_.Start();
  }

  void Maintain() override { upkeep_.RunDue(); }

  void Close() override {
    upkeep_.Stop();
    if (core_.options().read_only) return;
    core_.log().Sync();
    try {
      core_.packs().CloseAll();
      upkeep_.flusher.FlushAll();
      upkeep_.collector.RollLog();
      upkeep_.collector.Collect();
    } catch (const Error& error) {
      // The log has it all.
      if (error.fault() != Fault::kNoSpace) throw;
    }
  }

  Core& core() override { return core_; }
  Upkeep& upkeep() override { return upkeep_; }

  ViewBasis Basis(TableId id, const Moment& moment) override {
    const auto* past = std::get_if<PastTime>(&moment);
    if (past) catalog_.Settle(past->time);
    ViewBasis basis = id == kMetaTable ? meta_view_.Read() : core_.Present(id);
    Timestamp time = 0;
    if (past) {
      time = past->time;
      basis.schema = SchemaThen(*basis.state, time);
      if (!basis.schema) throw Error(Fault::kNotFound, "the table did not exist at that time");
      upkeep_.history.CheckKept(*basis.state, time);
    } else if (const auto* name = std::get_if<SnapshotName>(&moment)) {
      const auto found = basis.state->snapshots.find(name->name);
      if (found == basis.state->snapshots.end()) throw NoSuchSnapshot(name->name);
      const std::shared_ptr<const Snapshot> snapshot = found->second;
      time = snapshot->Time();
      basis.state = {snapshot, &snapshot->state};
      basis.schema = &snapshot->state.schema();
    } else {
      CheckNotDropped(*basis.schema);
      return basis;
    }
    basis.point = {time, time};
    basis.last_change = std::min(basis.last_change, time);
    basis.rows_changed = std::min(basis.rows_changed, time);
    return basis;
  }

  Timestamp Now() override { return core_.clock().Tick(); }

  std::vector<TableInfo> Tables(NamespaceId parent, std::optional<Timestamp> at) override {
    return catalog_.List(parent, at);
  }

  std::optional<TableId> FindTable(NamespaceId parent, std::string_view name, std::optional<Timestamp> at) override {
    return catalog_.Find(parent, name, at);
  }

  TableId CreateTable(NamespaceId parent, std::string_view name, const Attributes& attributes) override {
    TableId id{};
    Write(WriteKind::kAdds, [&] { id = catalog_.Create(parent, name, attributes); });
    return id;
  }

  void RemoveTable(TableId id) override {
    Write(WriteKind::kFrees, [&] { catalog_.Drop(id, Catalog::Contents::kMustBeEmpty); });
  }

  void DropTable(TableId id) override {
    Write(WriteKind::kFrees, [&] { catalog_.Drop(id, Catalog::Contents::kDiscard); });
  }

  void TruncateTable(TableId id) override {
    ChangeSchema(id, [](TableSchema& schema) { schema.Truncate(); });
  }

  void MoveTable(TableId id, NamespaceId parent, std::string_view name, IfExists if_exists) override {
    Write(WriteKind::kFrees, [&] { catalog_.Move(id, parent, name, if_exists); });
  }

  void SetTableAttributes(TableId id, const Attributes& changes) override {
    Write(WriteKind::kFrees, [&] { catalog_.SetAttributes(id, changes); });
  }

  void AlterTable(TableId id, const std::function<void(TableSettings&)>& change) override {
    ChangeSchema(id, [&](TableSchema& schema) {
      change(schema.info.settings);
      CheckSettings(schema.info.settings);
    });
  }

  void AddFamily(TableId id, const Family& family) override {
    ChangeSchema(id, [&](TableSchema& schema) { schema.AddFamily(family); });
  }

  void AlterFamily(TableId id, std::string_view family, const std::function<void(FamilySettings&)>& change) override {
    ChangeSchema(id, [&](TableSchema& schema) {
      FamilySettings settings = schema.FamilyNamed(family).settings;
      change(settings);
      schema.ChangeFamily(family, settings);
    });
  }

  void RemoveFamily(TableId id, std::string_view family) override {
    const auto check_unused = [&] {
      const auto scanner = Read(id, Present{})->Scan({.columns = {{std::string(family)}}, .empty_rows = true});
      if (const auto row = scanner->NextRow()) throw FamilyInUse(family, *row);
    };
    ChangeSchema(id, [&](TableSchema& schema) { schema.RemoveFamily(family); }, check_unused);
  }

  void DropFamily(TableId id, std::string_view family) override {
    ChangeSchema(id, [&](TableSchema& schema) { schema.RemoveFamily(family); });
  }

  std::shared_ptr<const TableView> Read(TableId id, const Moment& moment) override {
    return MakeView(Basis(id, moment));
  }

  MutationResult Mutate(TableId id, const Mutation& mutation) override {
    MutationResult result = cellfs::Mutate(core_, upkeep_, id, mutation);
    SyncIfAsked();
    return result;
  }

  Extent WriteChunk(TableId id, std::string_view bytes) override {
    std::ignore = core_.UserTable(id);
    Extent extent = upkeep_.Write(bytes.size(), WriteKind::kAdds, [&] { return core_.packs().Write(id, bytes); });
    core_.NoteWrite();
    return extent;
  }

  std::unique_ptr<Import> BeginImport(TableId id, const Attributes& attributes) override {
    return MakeImport(core_, upkeep_, id, attributes);
  }

  void CheckRoom(uint64_t bytes) override { upkeep_.space.CheckRoom(bytes); }

  void Sync() override {
    if (!core_.options().read_only) core_.log().Sync();
  }

  MutationResult MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                          std::vector<Operation> first) override {
    MutationResult result;
    Write(WriteKind::kAdds, [&] { result = cellfs::MoveCell(core_, from, to, if_exists, first); });
    return result;
  }

  void MoveDirectory(const DirectoryAddress& from, const DirectoryAddress& to, IfExists if_exists) override {
    Write(WriteKind::kAdds, [&] { cellfs::MoveDirectory(core_, upkeep_, from, to, if_exists); });
  }

  void Flush(TableId id) override {
    Command([&] { upkeep_.flusher.FlushTable(core_.UserTable(id)->id()); });
  }

  void Compact(TableId id) override {
    const auto table = core_.UserTable(id);
    Command([&] {
      upkeep_.flusher.FlushTable(id);
      core_.packs().CloseAll();
      upkeep_.history.Expire();
      upkeep_.compactor.Compact(table, [](const Compactor::Subject& it) {
        return Compactor::Plan{.files = it.store.files.size(), .sweep = true};
      });
      // Only now does it show which packs are mostly garbage.
      const Usage usage = Usage::Of(*core_.StateOf(*table));
      upkeep_.compactor.Compact(table, [&](const Compactor::Subject& it) {
        return Compactor::Plan{.files = usage.HasSparseFiles(it.store) ? it.store.files.size() : 0,
                               .vacate = SparsePacks(usage)};
      });
    });
  }

  void Split(TableId id, std::optional<std::string_view> row) override {
    Command([&] {
      if (row) {
        upkeep_.partitioner.Split(core_.UserTable(id), *row);
      } else {
        upkeep_.partitioner.SplitAll(core_.UserTable(id));
      }
    });
  }

  void Merge(TableId id, std::string_view row) override {
    Command([&] { upkeep_.partitioner.Merge(core_.UserTable(id), row); });
  }

  std::vector<SnapshotInfo> Snapshots(TableId id) override {
    std::vector<SnapshotInfo> snapshots;
    for (const ViewBasis basis = core_.Present(id); const auto& [name, snapshot] : basis.state->snapshots) {
      snapshots.push_back({name, snapshot->taken});
    }
    return snapshots;
  }

  void CreateSnapshot(TableId id, std::string_view name) override {
    Command([&] { TakeSnapshot(core_, upkeep_, id, name); });
  }

  void RemoveSnapshot(TableId id, std::string_view name) override {
    Command([&] {
      core_.Commit(core_.UserTable(id), [&](TableState& state, Timestamp) {
        if (state.snapshots.erase(std::string(name)) == 0) throw NoSuchSnapshot(name);
      });
    });
  }

  void Restore(TableId id, const Moment& moment, std::string_view prefix) override {
    const ViewBasis past = Basis(id, moment);
    Write(WriteKind::kAdds, [&] { cellfs::Restore(core_, upkeep_, id, past, prefix); });
  }

  void Purge(TableId id) override { cellfs::Purge(core_, upkeep_, id); }
  std::unique_ptr<BackupImage> Backup() override { return TakeBackupImage(core_, upkeep_); }
  Space GetSpace() override { return core_.files()->disk().GetSpace(); }
  std::vector<Metric> Metrics() override { return MeasureEngine(core_, upkeep_); }

 private:
  std::optional<TableInfo> GetEntry(TableId id, std::optional<Timestamp> at) override { return catalog_.Get(id, at); }
  void SetEntryAttributes(TableId id, const Attributes& changes) override { SetTableAttributes(id, changes); }

  static Error NoSuchSnapshot(std::string_view name) {
    return {Fault::kNotFound, "the table has no snapshot {}", Quoted(name)};
  }

  void SyncIfAsked() {
    if (core_.options().sync) core_.log().Sync();
  }

  void Write(WriteKind kind, const std::function<void()>& action) {
    constexpr uint64_t kUsualBytes = 256;
    upkeep_.Write(kUsualBytes, kind, action);
    SyncIfAsked();
  }

  // When it returns, its result is on disk and the files that it replaced are gone.
  void Command(const std::function<void()>& action) {
    Write(WriteKind::kFrees, action);
    core_.log().Sync();
    upkeep_.collector.DeleteGarbage();
  }

  void ChangeSchema(
      TableId id, const std::function<void(TableSchema&)>& change, const std::function<void()>& check = [] {}) {
    const auto table = core_.UserTable(id);
    Write(WriteKind::kFrees, [&] {
      const TableLock lock(*table);
      check();
      core_.Commit(table, [&](TableState& state, Timestamp commit) {
        CheckNotDropped(state.schema());
        change(state.EditSchema(commit));
      });
    });
  }

  Core core_;
  Upkeep upkeep_;
  Catalog catalog_;
  MetaView meta_view_;
};

}  // namespace

Error FamilyInUse(std::string_view family, std::string_view row) {
  return Error(Fault::kNotEmpty, "the row {} has the family {}", Quoted(row), Quoted(family))
      .WithRemedy("write 'drop-family NAME' to TABLE/@ctl to delete it with its cells");
}

std::unique_ptr<Engine> Engine::Open(const std::shared_ptr<Disk>& disk, const EngineOptions& wanted) {
  EngineOptions options = wanted;
  std::optional<Root> root = ReadRoot(*disk);
  if (!root) {
    if (options.read_only) throw Error(Fault::kNotFound, "{} holds no store", disk->Location());
    std::random_device random;
    root = {.store_id = std::uniform_int_distribution<uint64_t>()(random)};
    WriteRoot(*disk, *root);
  }
  // On a small disk, a flush or a compaction must still find room.
  const uint64_t largest_piece = std::max<uint64_t>(disk->GetSpace().total / 32, 64 << 10);
  for (uint64_t* size : {&options.memstore_bytes, &options.pack_bytes, &options.largest_region_bytes}) {
    *size = std::min(*size, largest_piece);
  }
  auto files = std::make_shared<FileSet>(disk, options.clock, options.cache_bytes, options.series);
  Recovered recovered = Recover(files, *root, options);
  for (const std::string& damage : recovered.damage) {
    if (options.warn) options.warn(damage + "; its other copy was used");
  }
  return std::make_unique<EmbeddedEngine>(std::move(files), std::move(options), std::move(recovered));
}

}  // namespace cellfs
