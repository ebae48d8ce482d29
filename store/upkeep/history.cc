#include "store/upkeep/history.h"

#include <algorithm>

#include "store/model/error.h"
#include "store/upkeep/usage.h"

namespace cellfs {
namespace {

// Visits each file that only the past needs, with the time from which nothing does.
template <typename Visit>
void EachPastFile(const TableState& state, const RegionRecord& region, Visit visit) {
  for (const Store& store : region.stores) {
    const Timestamp death = state.DeathOf(store.family);
    for (const FileRef& file : store.history) visit(file, std::min(file.needed_before, death));
    if (death == kEndOfTime) continue;
    for (const FileRef& file : store.files) visit(file, death);
  }
}

Timestamp OldestPast(const TableState& state, const RegionRecord& region) {
  Timestamp oldest = kEndOfTime;
  EachPastFile(state, region, [&](const FileRef&, Timestamp time) { oldest = std::min(oldest, time); });
  return oldest;
}

Timestamp OldestPast(const TableState& state) {
  Timestamp oldest = kEndOfTime;
  for (const auto& region : state.regions) oldest = std::min(oldest, OldestPast(state, *region->record));
  return oldest;
}

void ForgetInState(TableState& state, Timestamp time) {
  for (const auto& region : std::vector(state.regions)) {
    if (OldestPast(state, *region->record) > time) continue;
    RegionRecord& record = state.EditRegion(*region->record).second;
    EachPastFile(state, record, [&](const FileRef&, Timestamp needed_before) {
      if (needed_before <= time) record.horizon = std::max(record.horizon, needed_before);
    });
    std::erase_if(record.stores, [&](const Store& store) { return state.DeathOf(store.family) <= time; });
    for (Store& store : record.stores) {
      std::erase_if(store.history, [&](const FileRef& file) { return file.needed_before <= time; });
    }
  }
}

Error TooOld(Timestamp time, Timestamp earliest, std::string_view reason) {
  return Error(Fault::kOutOfRange, "the time {} is no longer kept: {}", time, reason)
      .WithRemedy(fmt::format("the earliest time that can be read is {}", earliest));
}

}  // namespace

void History::Forget(const std::shared_ptr<Table>& table, Timestamp time) {
  if (OldestPast(*core_.StateOf(*table)) > time) return;
  core_.Commit(table, [time](TableState& state, Timestamp) { ForgetInState(state, time); });
}

void History::CloseWindow(const std::shared_ptr<Table>& table, Timestamp time) {
  core_.Commit(table, [time](TableState& state, Timestamp) {
    ForgetInState(state, time);
    // In each, since they may part.
    for (const auto& region : std::vector(state.regions)) {
      Timestamp& horizon = state.EditRegion(*region->record).second.horizon;
      horizon = std::max(horizon, time);
    }
  });
}

Timestamp History::Expire() {
  const std::lock_guard lock(mutex_);
  const Timestamp now = core_.clock().Peek();
  const Duration catalog_window = CatalogWindow();
  Timestamp next = kEndOfTime;
  for (const auto& [table, state] : core_.AllTables()) {
    const Duration window = state->schema().info.settings.rewind;
    Forget(table, std::max(now - window.count(), state->Horizon()));
    const auto left = core_.StateOf(*table);
    next = std::min(next, After(OldestPast(*left), window));
    if (!core_.options().replica) next = std::min(next, ExpireSchemas({table, left}, catalog_window, now));
  }
  return next;
}

bool History::GiveWay(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  std::map<Timestamp, uint64_t> bytes_by_time;
  const auto tables = core_.AllTables();
  for (const auto& [table, state] : tables) {
    for (const auto& region : state->regions) {
      EachPastFile(*state, *region->record, [&](const FileRef& file, Timestamp time) {
        bytes_by_time[time] += file.bytes;
        for (const PackUse& use : file.file->info().packs) bytes_by_time[time] += use.bytes;
      });
    }
  }
  if (bytes_by_time.empty()) return false;
  Timestamp cutoff = 0;
  uint64_t given = 0;
  for (auto at = bytes_by_time.begin(); at != bytes_by_time.end() && given <= bytes; ++at) {
    cutoff = at->first;
    given += at->second;
  }
  for (const auto& [table, state] : tables) Forget(table, cutoff);
  return true;
}

void History::CheckKept(const TableState& state, Timestamp time) const {
  const Timestamp window_start = core_.clock().Peek() - state.schema().info.settings.rewind.count();
  const Timestamp earliest = std::max(window_start, state.Horizon());
  if (time >= earliest) return;
  throw TooOld(time, earliest,
               time < window_start ? "it is before the table's rewind window"
                                   : "its history was purged, or gave way for want of space");
}

void History::CheckCatalogKept(Timestamp time) const {
  const Timestamp forgotten = core_.FindTable(EntryOf(kRootNamespace)).value().state->schema().forgotten;
  const Timestamp earliest = std::max(core_.clock().Peek() - CatalogWindow().count(), forgotten);
  if (time < earliest) throw TooOld(time, earliest, "it is before every rewind window");
}

Duration History::CatalogWindow() const {
  Duration window = TableSettings().rewind;
  for (const auto& [table, state] : core_.AllTables()) window = std::max(window, state->schema().info.settings.rewind);
  return window;
}

Timestamp History::ExpireSchemas(const Core::TableAndState& entry, Duration window, Timestamp now) {
  const TableState& state = *entry.state;
  const Timestamp cutoff = now - window.count();
  const bool dropped = state.schema().dropped;
  const Timestamp oldest_end = state.schemas.size() > 1 ? state.schemas[1]->since : kEndOfTime;
  const bool unflushed = std::ranges::any_of(state.regions, [](const auto& it) { return !it->memstores.empty(); });
  const Timestamp due = After(dropped ? state.schema().since : oldest_end, window);
  // A flush needs the schema of what it writes, and asks for upkeep when it is done.
  if (unflushed) return due > now ? due : kEndOfTime;
  if (due > now) return due;

  Batch batch;
  batch.Change(entry.table, [&](TableState& edited, Timestamp) {
    const auto in_force =
        std::ranges::find(edited.schemas, edited.SchemaAt(cutoff), [](const auto& it) { return it.get(); });
    edited.schemas.erase(edited.schemas.begin(), in_force);
    if (dropped) edited = {};
  });
  if (dropped) {
    batch.Change(core_.FindTable(EntryOf(kRootNamespace)).value().table, [&](TableState& root, Timestamp commit) {
      Timestamp& forgotten = root.EditSchema(commit).forgotten;
      forgotten = std::max(forgotten, state.schema().since);
    });
  }
  core_.Commit(batch);
  return now;
}

const TableSchema* SchemaThen(const TableState& state, Timestamp time) {
  const TableSchema* schema = state.SchemaAt(time);
  const TableSchema& oldest = *state.schemas.front();
  if (!schema && !oldest.first && time >= static_cast<Timestamp>(oldest.info.id)) {
    throw TooOld(time, oldest.since, "it was outside the rewind window");
  }
  return schema && !schema->dropped ? schema : nullptr;
}

}  // namespace cellfs
