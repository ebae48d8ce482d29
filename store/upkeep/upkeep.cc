#include "store/upkeep/upkeep.h"

#include <malloc.h>

#include <algorithm>

#include "store/upkeep/policy.h"

namespace cellfs {
namespace {

// Leaves the sync itself most of the second within which a write is promised to be on disk.
constexpr Duration kSyncDelay = std::chrono::milliseconds(400);
constexpr Duration kRetryDelay = std::chrono::seconds(1);
constexpr Duration kOldestMemStore = std::chrono::minutes(10);

Timestamp DamagedUntil(const RegionRecord& record) {
  Timestamp until = 0;
  for (const Store& store : record.stores) {
    for (const auto* files : {&store.files, &store.history}) {
      for (const FileRef& ref : *files) until = std::max(until, ref.file->damaged_until());
    }
  }
  return until;
}

// 0 up to `from`, and 1 from `to` on.
double Ramp(uint64_t value, uint64_t from, uint64_t to) {
  return value <= from ? 0 : std::min(1.0, static_cast<double>(value - from) / static_cast<double>(to - from + 1));
}

}  // namespace

Upkeep::Upkeep(Core& core, Recovered& recovered)
    : flusher(core),
      compactor(core),
      partitioner(core, flusher),
      history(core),
      collector(core, recovered.root, std::move(recovered.meta_file), std::move(recovered.logs)),
      space(core, flusher, compactor, history, collector),
      core_(core) {}

void Upkeep::Start() {
  core_.files()->OnUpkeepDue([this] {
    flush_worker_.Wake();
    compaction_worker_.Wake();
  });
  Launch(sync_worker_, "cellfs-sync", [this] {
    sync_worker_.Sleep(kSyncDelay);
    flush_worker_.Wake();
    core_.log().Sync();
    return kEndOfTime;
  });
  Launch(flush_worker_, "cellfs-flush", [this] { return TendMemory(); });
  Launch(compaction_worker_, "cellfs-compact", [this] { return TendFiles(); });
}

void Upkeep::Stop() {
  core_.files()->OnUpkeepDue({});
  compactor.Stop();
  for (Worker* worker : {&compaction_worker_, &flush_worker_, &sync_worker_}) worker->Stop();
}

void Upkeep::NoteCommit() {
  sync_worker_.Wake();
  const uint64_t limit = core_.options().memstore_bytes;
  if (core_.memstore_bytes() >= limit / 2 || core_.log().size() >= limit) flush_worker_.Wake();
  if (const uint64_t changes = core_.meta_changes(); changes != seen_meta_changes_.load(std::memory_order_relaxed)) {
    seen_meta_changes_ = changes;
    compaction_worker_.Wake();
  }
}

void Upkeep::RunDue() {
  for (uint64_t changes = UINT64_MAX; std::exchange(changes, core_.meta_changes()) != core_.meta_changes();) {
    TendMemory();
    TendFiles();
  }
  collector.Collect();
}

void Upkeep::Admit(uint64_t bytes, WriteKind kind) {
  core_.log().ThrowIfFailed();
  space.Admit(bytes, kind);
  const uint64_t limit = core_.options().memstore_bytes;
  const uint64_t used = core_.memstore_bytes();
  if (used >= limit) {
    try {
      flusher.RelieveMemory(limit);
    } catch (const Error&) {
      if (kind == WriteKind::kAdds || used >= 2 * limit) throw;
    }
    return;
  }

  // Writers slow down gradually as flushes or compactions fall behind, so that they seldom have to stop.
  constexpr size_t kManyFiles = 16;
  const double pressure = std::max(Ramp(used, limit / 8 * 7, limit), Ramp(most_files_, kManyFiles, 2 * kManyFiles));
  if (pressure == 0 || !core_.options().background) return;
  constexpr double kSlowestNanosPerByte = 50;
  constexpr int64_t kShortestSleepNanos = 200'000;
  const auto delay = static_cast<int64_t>(pressure * pressure * kSlowestNanosPerByte * static_cast<double>(bytes));
  if (delay_owed_ns_.fetch_add(delay) + delay < kShortestSleepNanos) return;
  const std::chrono::nanoseconds owed(delay_owed_ns_.exchange(0));
  std::this_thread::sleep_for(owed);
  throttled_ += std::chrono::duration_cast<Duration>(owed).count();
}

Timestamp Upkeep::TendMemory() {
  collector.DeleteGarbage();
  const uint64_t limit = core_.options().memstore_bytes;
  const Timestamp now = core_.clock().Peek();
  const Timestamp idle_from = After(core_.last_write(), kIdleDelay);
  const bool idle = now >= idle_from;
  if (idle) core_.packs().CloseAll();

  const bool full = core_.memstore_bytes() >= limit / 2;
  // Before a flush, so that the flush frees whole logs.
  if (core_.log().size() >= (full ? limit / 8 : limit)) collector.RollLog();
  if (full) flusher.RelieveMemory(limit / 2);
  collector.Collect();

  // The logs are bounded too, since recovery reads them all.
  const FileId oldest_wanted = collector.old_log_bytes() > limit ? core_.log().id() : FileId{};
  const auto overdue = [&](TableId, const Region& region) {
    const MemStore& oldest = *region.memstores.back();
    return idle || oldest.log() < oldest_wanted || now >= After(oldest.first_commit(), kOldestMemStore);
  };
  if (core_.memstore_bytes() > 0) flusher.Flush(overdue);
  // With nothing left in memory, none of the log is needed.
  constexpr uint64_t kSmallLog = 64 << 10;
  if (core_.memstore_bytes() == 0 && core_.log().size() > kSmallLog) collector.RollLog();
  collector.Collect();
  if (idle) malloc_trim(0);
  MeasureCrowding();
  return idle ? kEndOfTime : idle_from;
}

Timestamp Upkeep::TendFiles() {
  Timestamp next = history.Expire();
  if (!space.Tend()) return std::min(next, After(core_.clock().Peek(), kIdleDelay));
  // One table's trouble must not leave the others untended.
  std::exception_ptr failure;
  for (const auto& table : core_.Tables()) {
    try {
      next = std::min(next, TendTable(table));
    } catch (const Error& error) {
      if (error.fault() == Fault::kInterrupted) throw;
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return next;
}

Timestamp Upkeep::TendTable(const std::shared_ptr<Table>& table) {
  if (core_.StateOf(*table)->schema().dropped) return kEndOfTime;
  const Usage usage = Usage::Of(*core_.StateOf(*table));
  Timestamp next = kEndOfTime;
  std::exception_ptr damage;
  for (const std::string& start : core_.StateOf(*table)->RegionStarts()) {
    if (compaction_worker_.stopping()) break;
    try {
      next = std::min(next, TendRegion(table, start, usage));
    } catch (const Error& error) {
      // Whatever changed the region has also asked for another round.
      if (error.fault() == Fault::kStale) continue;
      if (error.fault() != Fault::kIo) throw;
      // Damage in one region must not leave the later ones untended.
      damage = std::current_exception();
    }
  }
  if (damage) std::rethrow_exception(damage);
  return next;
}

Timestamp Upkeep::TendRegion(const std::shared_ptr<Table>& table, const std::string& start, const Usage& usage) {
  auto state = core_.StateOf(*table);
  const Region& region = state->RegionOf(start);
  const RegionRecord& record = *region.record;
  const Timestamp now = core_.clock().Peek();
  const Timestamp damaged_until = DamagedUntil(record);
  const bool damaged = now < damaged_until;
  if (!damaged && record.LiveBytes() > RegionSizeOf(core_, state->schema())) {
    if (const auto middle = Partitioner::Middle(record)) {
      partitioner.Split(table, *middle);
      return kEndOfTime;
    }
  }

  const bool wasteful = IsWasteful(region);
  const auto major_due = [&](const Store& store, const FamilyLayout& layout) {
    if (wasteful && MayHoldGarbage(store, layout, usage, now)) return now;
    return MajorCompactionDue(store, layout, usage, core_.last_write());
  };
  Timestamp next = damaged ? damaged_until : kEndOfTime;
  bool has_work = wasteful;
  for (const Store& store : record.stores) {
    const FamilyLayout* layout = state->schema().FindLayout(store.family);
    if (!layout) continue;
    if (const auto run = HistoryToMerge(store); !run.empty()) compactor.MergeHistory(table, record, *layout, run);
    const Timestamp due = major_due(store, *layout);
    has_work |= due <= now || FilesToMerge(store) > 0;
    next = std::min(next, due);
  }
  if (!has_work) return next;

  *region.waste = 0;
  const RegionId id = record.id;
  state.reset();
  // A compaction cannot look past the first commit that is still in memory.
  if (wasteful || next <= now) flusher.Flush([id](TableId, const Region& other) { return other.record->id == id; });
  compactor.CompactRegion(table, start, [&](const Compactor::Subject& it) {
    if (major_due(it.store, it.layout) > now) return Compactor::Plan{.files = FilesToMerge(it.store)};
    return Compactor::Plan{.files = Compactable(it.store).size(), .vacate = SparsePacks(usage)};
  });
  MeasureCrowding();
  return kEndOfTime;
}

void Upkeep::MeasureCrowding() {
  size_t most = 0;
  for (const auto& [table, state] : core_.AllTables()) {
    for (const auto& region : state->regions) {
      for (const Store& store : region->record->stores) {
        if (store.files.size() > most && state->DeathOf(store.family) == kEndOfTime) {
          most = std::max(most, Compactable(store).size());
        }
      }
    }
  }
  most_files_ = most;
}

void Upkeep::Launch(Worker& worker, const char* name, std::function<Timestamp()> task) {
  worker.Start(
      name,
      [this, &worker, name, task = std::move(task), last_warning = std::string()]() mutable -> std::optional<Duration> {
        if (core_.log().failed()) return std::nullopt;
        try {
          const Timestamp next = task();
          last_warning.clear();
          return Duration(std::max<Timestamp>(next - core_.clock().Peek(), 0));
        } catch (const Error& error) {
          const std::string warning = fmt::format("{}: {}", name, error.what());
          const bool is_news = std::exchange(last_warning, warning) != warning && error.fault() != Fault::kInterrupted;
          if (is_news && core_.options().warn) core_.options().warn(warning);
          // Its half-written file is garbage by now, which would wake this thread at once.
          worker.Sleep(kRetryDelay);
          return Duration::zero();
        }
      });
}

}  // namespace cellfs
