#include "store/engine/frozen.h"

#include "store/format/manifest.h"

namespace cellfs {
namespace {

class Image final : public BackupImage {
 public:
  Image(Core& core, Upkeep& upkeep) : captured_(upkeep.flusher.FlushAll()) {
    meta_file_ = WriteMetaFile(captured_.tables, core.files());
    std::map<std::string, uint64_t> files{{meta_file_->lease().name(), meta_file_->info().size}};
    const auto add = [&](const FileLease& file, uint64_t size) { files[file.name()] = size; };
    for (const auto& [table, state] : captured_.tables) {
      EachFile(*state, add);
      for (const auto& [name, snapshot] : state->snapshots) EachFile(snapshot->state, add);
    }
    manifest_.location = core.files()->disk().Location();
    manifest_.root = {.store_id = upkeep.collector.store_id(),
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

  auto snapshot = std::make_shared<Snapshot>(Snapshot{captured.time, {.schemas = {state.schemas.back()}}});
  for (const auto& region : state.regions) {
    auto record = std::make_shared<RegionRecord>(*region->record);
    std::erase_if(record->stores, [&](const Store& store) { return !state.schema().FindLayout(store.family); });
    for (Store& store : record->stores) store.history.clear();
    snapshot->state.regions.push_back(std::make_shared<Region>(Region{std::move(record)}));
  }
  core.Commit(table, [&](TableState& edited, Timestamp) {
    CheckNotDropped(edited.schema());
    if (!edited.snapshots.emplace(name, snapshot).second)
      throw Error(Fault::kExists, "the snapshot {} exists", Quoted(name));
  });
}

std::unique_ptr<BackupImage> TakeBackupImage(Core& core, Upkeep& upkeep) {
  if (core.options().read_only) {
    throw Error(Fault::kReadOnly, "the store is mounted read-only")
        .WithRemedy("its files cannot change, so copy its directory with cp -a");
  }
  return std::make_unique<Image>(core, upkeep);
}

}  // namespace cellfs
