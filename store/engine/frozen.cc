#include "store/engine/frozen.h"

#include "store/format/manifest.h"

namespace cellfs {
namespace {

class Image final : public BackupImage {
 public:
  Image(Core& core, uint64_t store_id, Flusher::Captured captured) : captured_(std::move(captured)) {
    meta_file_ = WriteMetaFile(captured_.tables, core.files());
    std::map<std::string, uint64_t> files{{meta_file_->lease().name(), meta_file_->info().size}};
    const auto add = [&](const FileLease& file, uint64_t size) { files[file.name()] = size; };
    for (const auto& [table, state] : captured_.tables) {
      EachFile(*state, add);
      for (const auto& [name, snapshot] : state->snapshots) EachFile(snapshot->state, add);
    }
    manifest_.location = core.files()->disk().Location();
    manifest_.root = {.store_id = store_id,
                      .copied_at = captured_.time,
                      .meta_file = meta_file_->lease().id(),
                      .meta_size = meta_file_->info().size,
                      .checkpoint = core.clock().Tick(),
                      .first_log = static_cast<FileId>(core.clock().Tick())};
    for (const auto& [name, size] : files) manifest_.files.push_back({name, size});
  }

  [[nodiscard]] std::string Manifest() const override { return manifest_.Encode(); }

 private:
  Flusher::Captured captured_;
  std::shared_ptr<StoreFile> meta_file_;
  cellfs::Manifest manifest_;
};

}  // namespace

void TakeSnapshot(Core& core, Upkeep& upkeep, TableId table_id, std::string_view name) {
  CheckSchemaName(name);
  const auto table = core.UserTable(table_id);
  const Flusher::Captured captured = upkeep.flusher.FlushTable(table_id);
  if (!captured.tables.contains(table_id)) throw Error(Fault::kNotFound, "the table no longer exists");
  const TableState& state = *captured.tables.at(table_id);

  const auto snapshot = std::make_shared<Snapshot>(Snapshot{captured.time, Freeze(state, state.schemas.back())});
  core.Commit(table, [&](TableState& edited, Timestamp) {
    CheckNotDropped(edited.schema());
    if (!edited.snapshots.emplace(name, snapshot).second)
      throw Error(Fault::kExists, "the snapshot {} exists", Quoted(name));
  });
}

TableState Freeze(const TableState& state, std::shared_ptr<const TableSchema> schema) {
  TableState frozen{{std::move(schema)}};
  frozen.regions.reserve(state.regions.size());
  for (const auto& region : state.regions) {
    auto record = std::make_shared<RegionRecord>(*region->record);
    std::erase_if(record->stores, [&](const Store& store) { return !frozen.schema().FindLayout(store.family); });
    for (Store& store : record->stores) store.history.clear();
    frozen.regions.push_back(std::make_shared<Region>(Region{std::move(record)}));
  }
  return frozen;
}

std::unique_ptr<BackupImage> TakeBackupImage(Core& core, Upkeep& upkeep) {
  if (core.options().read_only) {
    throw Error(Fault::kReadOnly, "the store is mounted read-only")
        .WithRemedy("its files cannot change, so copy its directory with cp -a");
  }
  return MakeBackupImage(core, upkeep.collector.store_id(), upkeep.flusher.FlushAll());
}

std::unique_ptr<BackupImage> MakeBackupImage(Core& core, uint64_t store_id, Flusher::Captured captured) {
  return std::make_unique<Image>(core, store_id, std::move(captured));
}

}  // namespace cellfs
