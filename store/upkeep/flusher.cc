#include "store/upkeep/flusher.h"

#include <algorithm>
#include <set>

#include "store/region/merge_cursor.h"
#include "store/upkeep/store_rewrite.h"

namespace cellfs {
namespace {

// The flush of one region.
struct Job {
  std::shared_ptr<Table> table;
  std::shared_ptr<const Region> region;  // With the MemStores that were frozen.
  std::vector<Rewritten> outputs;

  [[nodiscard]] uint64_t bytes() const {
    uint64_t total = 0;
    for (const auto& memstore : region->memstores) total += memstore->bytes();
    return total;
  }

  void Write(Core& core, const TableState& state) {
    std::set<FamilyId> families;
    for (const auto& memstore : region->memstores)
      std::ranges::copy(memstore->Families(), std::inserter(families, families.end()));
    for (const FamilyId family : families) {
      const FamilyLayout* layout = state.FindLayout(family);
      if (!layout) continue;
      std::vector<std::unique_ptr<Cursor>> sources;
      for (const auto& memstore : region->memstores) sources.push_back(std::make_unique<MemCursor>(*memstore, family));
      const Store* store = region->record->FindStore(family);
      outputs.push_back(StoreRewrite{.table = table->id(),
                                     .layout = *layout,
                                     .as_of = region->memstores.front()->last_commit(),
                                     .complete = !store || store->files.empty(),
                                     .has_own_ttls = (store && store->HasOwnTtls()) ||
                                                     std::ranges::any_of(region->memstores, &MemStore::has_own_ttls),
                                     .keep_history = KeepsHistory(core, state.schema())}
                            .Run(core, *Merge(std::move(sources))));
    }
  }

  void Install(TableState& state) const {
    const auto [edited, record] = state.EditRegion(*region->record);
    edited.memstores.resize(edited.memstores.size() - region->memstores.size());
    record.flushed = region->memstores.front()->last_commit();
    record.clock_floor = std::max(record.clock_floor, record.flushed);
    for (const auto& memstore : region->memstores) {
      record.rows_changed = std::max(record.rows_changed, memstore->rows_changed());
    }
    for (const Rewritten& output : outputs) output.Install(record, {});
  }
};

void Commit(Core& core, std::span<const Job> jobs) {
  std::vector<std::shared_ptr<StoreFile>> files;
  Batch batch;
  uint64_t bytes = 0;
  bool frees_packs = false;
  for (const Job& job : jobs) {
    frees_packs |= std::ranges::any_of(job.region->memstores, &MemStore::holds_packs);
    for (const Rewritten& output : job.outputs) output.AppendFiles(files);
    batch.Change(job.table, [&job](TableState& state, Timestamp) { job.Install(state); });
    bytes += job.bytes();
  }
  core.MakeDurable(files);
  // Recovery ends the log at a record whose chunks are gone, unless a note of a sync follows. So that note must
  // precede the commit that lets the packs go.
  if (frees_packs) core.log().Sync();
  core.Commit(batch);
  core.ReleaseMemory(bytes);
}

}  // namespace

Flusher::Captured Flusher::Flush(const Selector& select) {
  const std::lock_guard lock(mutex_);
  return FlushLocked(select);
}

Flusher::Captured Flusher::FlushAll() {
  return Flush([](TableId, const Region&) { return true; });
}

Flusher::Captured Flusher::FlushTable(TableId table) {
  return Flush([table](TableId other, const Region&) { return other == table; });
}

void Flusher::RelieveMemory(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (core_.memstore_bytes() < bytes) return;
  uint64_t regions = 0;
  for (const auto& [table, state] : core_.AllTables()) {
    regions += std::ranges::count_if(state->regions, [](const auto& region) { return !region->memstores.empty(); });
  }
  // Those left over hold less than half, and would make only small files.
  const uint64_t worthwhile = core_.memstore_bytes() / std::max<uint64_t>(regions, 1) / 2;
  FlushLocked([&](TableId, const Region& region) {
    return region.memstores.size() > 1 || region.memstores.front()->bytes() >= worthwhile;
  });
}

Flusher::Captured Flusher::FlushLocked(const Selector& select) {
  core_.log().ThrowIfFailed();
  Timestamp time = 0;
  std::map<TableId, TableState> states;
  std::vector<Job> jobs;
  core_.Pause([&](const Core::Still& still) {
    time = still.time;
    for (const auto& [table, state] : core_.AllTables()) {
      states.emplace(table->id(), *state);
      for (const auto& region : state->regions) {
        if (region->memstores.empty() || !select(table->id(), *region)) continue;
        region->memstores.front()->Freeze();
        jobs.push_back({table, region});
      }
    }
  });

  // In groups, so that memory comes back as the flush goes on.
  const uint64_t group_bytes = core_.options().memstore_bytes / 16;
  constexpr size_t kGroupRegions = 256;
  for (std::span<Job> rest(jobs); !rest.empty();) {
    size_t count = 0;
    for (uint64_t bytes = 0; count < std::min(rest.size(), kGroupRegions) && bytes <= group_bytes; ++count) {
      rest[count].Write(core_, states.at(rest[count].table->id()));
      bytes += rest[count].bytes();
    }
    Commit(core_, rest.first(count));
    for (Job& job : rest.first(count)) {
      job.Install(states.at(job.table->id()));
      job = {};
    }
    flushes_ += count;
    rest = rest.subspan(count);
  }

  Captured captured{time};
  for (auto& [table, state] : states) captured.tables[table] = std::make_shared<TableState>(std::move(state));
  return captured;
}

}  // namespace cellfs
