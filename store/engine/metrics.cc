#include "store/engine/metrics.h"

namespace cellfs {

std::vector<Metric> MeasureEngine(Core& core, const Upkeep& upkeep) {
  using enum Metric::Kind;
  std::vector<Metric> metrics = {
      {"cellfs_store_bytes", kGauge, "Bytes in the files that a table's present needs."},
      {"cellfs_history_bytes", kGauge, "Bytes in the files that only rewinding needs."},
      {"cellfs_snapshot_bytes", kGauge, "Bytes in the files that only snapshots need."},
      {"cellfs_files", kGauge, "Store files and packs."},
      {"cellfs_regions", kGauge, "Regions."},
  };
  // A dropped table counts towards the name that it had.
  std::map<std::pair<std::string, std::string>, std::array<uint64_t, 5>> by_name;
  for (const auto& [table, state] : core.AllTables()) {
    const TableSchema& schema = state->schema();
    const auto parent = core.FindTable(EntryOf(schema.info.parent));
    if (state->regions.empty() || table->id() == kMetaTable || !parent) continue;
    const Usage usage = Usage::Of(*state);
    if (schema.dropped && usage.files == 0) continue;
    const uint64_t regions =
        std::ranges::count_if(state->regions, [](const auto& it) { return !it->record->elsewhere(); });
    const std::array<uint64_t, 5> figures = {usage.live_bytes, usage.history_bytes, usage.snapshot_bytes, usage.files,
                                             schema.dropped ? 0 : regions};
    auto& sums = by_name[{parent->state->schema().info.name, schema.info.name}];
    std::ranges::transform(sums, figures, sums.begin(), std::plus<>());
  }
  for (const auto& [name, figures] : by_name) {
    for (size_t index = 0; index < figures.size(); ++index) {
      metrics[index].samples.push_back(
          {static_cast<double>(figures.at(index)), {{"namespace", name.first}, {"table", name.second}}});
    }
  }

  const BlockCache::Counts cache = core.files()->cache().counts();
  metrics.insert(
      metrics.end(),
      {Metric::Gauge("cellfs_memstore_bytes", "Memory that holds writes not yet flushed.", core.memstore_bytes()),
       Metric::Gauge("cellfs_block_cache_bytes", "Memory that holds blocks.", cache.bytes),
       Metric::Counter("cellfs_block_cache_hits_total", "Blocks found in the cache.", cache.hits),
       Metric::Counter("cellfs_block_cache_misses_total", "Blocks read from a file.", cache.misses),
       Metric::Counter("cellfs_flushes_total", "Regions flushed.", upkeep.flusher.flushes()),
       Metric::Counter("cellfs_compactions_total", "Stores compacted.", upkeep.compactor.compactions()),
       Metric::Counter("cellfs_splits_total", "Regions split.", upkeep.partitioner.splits()),
       {"cellfs_write_delay_seconds_total",
        kCounter,
        "Time that writers were held back for flushes and compactions.",
        {{std::chrono::duration<double>(upkeep.time_throttled()).count()}}}});
  if (!core.options().read_only) {
    const Log& log = core.log();
    metrics.insert(
        metrics.end(),
        {Metric::Gauge("cellfs_log_bytes", "Bytes in the logs.", log.size() + upkeep.collector.old_log_bytes()),
         Metric::Counter("cellfs_log_syncs_total", "Syncs of the log.", log.syncs()),
         Metric::Gauge("cellfs_log_failed", "1 if a fault of the disk has stopped all writes.", log.failed() ? 1 : 0)});
  }
  return metrics;
}

}  // namespace cellfs
