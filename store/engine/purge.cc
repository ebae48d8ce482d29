#include "store/engine/purge.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

namespace cellfs {
namespace {

// Whether all that the snapshot's files hold is sure to be live in the present.
bool HoldsOnlyLive(const Core& core, const Snapshot& snapshot, const TableView& present) {
  for (const auto& region : snapshot.state.regions) {
    for (const Store& store : region->record->stores) {
      // The rest of a shared file or of a pack can hold anything.
      const auto opaque = [](const FileRef& ref) { return ref.shared() || !ref.file->info().packs.empty(); };
      if (std::ranges::any_of(store.files, opaque)) return false;
    }
  }
  const auto state = std::make_shared<const TableState>(snapshot.state);
  const auto scanner = MakeRawScanner({core.files(), state, &state->schema(), {snapshot.Time(), snapshot.Time()}}, {});
  while (const RawCell* cell = scanner->Next()) {
    const auto versions = present.Versions(cell->row, {std::string(cell->family), std::string(cell->qualifier)});
    const auto is_it = [&](const Version& it) { return it.timestamp == cell->timestamp && it.commit == cell->commit; };
    if (cell->type != EntryType::kPut || std::ranges::none_of(versions, is_it)) return false;
  }
  return true;
}

std::vector<std::shared_ptr<Table>> DroppedNamesakes(const Core& core, const Table& table) {
  const TableInfo info = core.StateOf(table)->schema().info;
  std::vector<std::shared_ptr<Table>> namesakes;
  for (const auto& [other, state] : core.AllTables()) {
    const TableSchema& schema = state->schema();
    if (schema.dropped && schema.info.parent == info.parent && schema.info.name == info.name)
      namesakes.push_back(other);
  }
  return namesakes;
}

// Throws if any of `old_files` is still in use after a short wait for readers to finish.
void CheckReleased(Core& core, const Table& table, std::set<FileId> old_files) {
  std::vector<std::string> holders;
  for (const auto state = core.StateOf(table); const auto& [name, snapshot] : state->snapshots) {
    if (!HoldsOnlyLive(core, *snapshot, *MakeView(core.Present(table.id())))) holders.push_back(Quoted(name));
    EachFile(snapshot->state, [&](const FileLease& file, uint64_t) { old_files.erase(file.id()); });
  }
  if (!holders.empty()) {
    throw Error(Fault::kBusy, "deleted values may remain in the snapshots {}", fmt::join(holders, ", "))
        .WithRemedy("release them with rmdir TABLE/@snapshots/NAME, and purge again");
  }
  constexpr int kTries = 200;
  for (int tries = 0; tries < kTries; ++tries) {
    std::erase_if(old_files, [&](FileId file) { return !core.files()->IsLeased(file); });
    if (old_files.empty()) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  throw Error(Fault::kBusy, "an open file, export or backup still reads files that may hold deleted values")
      .WithRemedy("they are erased as soon as it ends; purge again to be sure");
}

}  // namespace

void Purge(Core& core, Upkeep& upkeep, TableId table_id) {
  const auto table = core.UserTable(table_id);
  std::vector<std::shared_ptr<Table>> tables = DroppedNamesakes(core, *table);
  tables.push_back(table);

  // All tables share the logs, so all must be flushed before those can go.
  upkeep.collector.RollLog();
  upkeep.flusher.FlushAll();
  core.packs().CloseAll();
  std::set<FileId> old_files;
  for (const auto& purged : tables) {
    std::ranges::copy(core.files()->LeasedFor(purged->id()), std::inserter(old_files, old_files.end()));
  }
  upkeep.compactor.Compact(table, [&](const Compactor::Subject& it) {
    return Compactor::Plan{
        .files = it.store.files.size(), .keep_history = false, .sweep = true, .vacate = [&](const Pack& pack) {
          return old_files.contains(pack.lease().id());
        }};
  });
  const Timestamp now = core.clock().Tick();
  for (const auto& purged : tables) upkeep.history.CloseWindow(purged, now);
  upkeep.collector.Collect();
  CheckReleased(core, *table, std::move(old_files));
  upkeep.collector.DeleteGarbage();
  core.log().Sync();
  core.files()->disk().SyncNames();
}

}  // namespace cellfs
