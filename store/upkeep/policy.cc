#include "store/upkeep/policy.h"

#include <algorithm>

namespace cellfs {
namespace {

constexpr Duration kLongWait = std::chrono::hours(1);

// When the versions that the last major compaction left, or that came later, expire.
TimeBounds Expiries(const Store& store, const FamilyLayout& layout) {
  const Retention& rule = layout.retention.back();
  TimeBounds expiries;
  for (const FileRef& file : store.files) {
    const Summary& summary = file.summary();
    expiries.Add(summary.expiries);
    if (rule.ttl > Duration::zero() && !summary.timestamps.empty()) {
      expiries.Add({rule.ExpiryOf(summary.timestamps.least), rule.ExpiryOf(summary.timestamps.greatest)});
    }
  }
  // Those that min_versions keeps have expired, and are still here.
  expiries.least = std::max(expiries.least, store.compacted + 1);
  return expiries;
}

bool HasOverlaps(const Store& store, const FamilyLayout& layout) {
  return store.files.size() > 1 || store.files.front().summary().tombstones > 0 ||
         layout.retention.back().since > store.compacted;
}

// Whether the likely gain is large beside the cost.
bool IsWorthCompacting(const Store& store, const FamilyLayout& layout) {
  uint64_t entries = 0;
  uint64_t pack_bytes = 0;
  for (const FileRef& file : store.files) {
    entries += file.summary().entries;
    for (const PackUse& use : file.file->info().packs) pack_bytes += use.bytes;
  }
  const uint64_t later_entries = entries - store.files.back().summary().entries;
  return later_entries >= entries / 8 || pack_bytes > TotalBytes(store.files) ||
         layout.retention.back().since > store.compacted;
}

}  // namespace

std::span<const FileRef> Compactable(const Store& store) {
  return {store.files.begin(),
          std::ranges::find_if(store.files, [](const FileRef& ref) { return ref.file->damaged(); })};
}

size_t FilesToMerge(const Store& store) {
  constexpr size_t kFewestToMerge = 4;
  constexpr size_t kMostToKeep = 10;
  const std::span<const FileRef> files = Compactable(store);
  size_t count = 0;
  uint64_t later_bytes = 0;
  for (size_t index = 0; index < files.size(); later_bytes += files[index++].bytes) {
    if (files[index].bytes * 5 <= later_bytes * 2) count = index + 1;
  }
  if (files.size() > kMostToKeep) return std::max(count, files.size() - kMostToKeep + kFewestToMerge);
  return count >= kFewestToMerge ? count : 0;
}

Timestamp MajorCompactionDue(const Store& store, const FamilyLayout& layout, const Usage& usage, Timestamp last_write) {
  if (store.files.empty() || Compactable(store).size() != store.files.size()) return kEndOfTime;
  Timestamp due = kEndOfTime;
  const Timestamp quiet_since = std::max(last_write, layout.retention.back().since);
  if (HasOverlaps(store, layout)) due = After(quiet_since, IsWorthCompacting(store, layout) ? kIdleDelay : kLongWait);
  if (usage.HasSparseFiles(store)) due = std::min(due, After(last_write, kIdleDelay));
  if (const TimeBounds expiries = Expiries(store, layout); !expiries.empty()) {
    const Duration half((expiries.greatest - expiries.least) / 2);
    due = std::min(due, After(expiries.least, std::min(half, kLongWait)));
  }
  // At about a microsecond a byte, which leaves the disk mostly idle.
  const Duration rest = std::max<Duration>(std::chrono::seconds(1), Duration(TotalBytes(store.files)));
  return std::max(due, After(store.compacted, rest));
}

bool MayHoldGarbage(const Store& store, const FamilyLayout& layout, const Usage& usage, Timestamp now) {
  if (store.files.empty()) return false;
  const TimeBounds expiries = Expiries(store, layout);
  return HasOverlaps(store, layout) || usage.HasSparseFiles(store) || (!expiries.empty() && expiries.least <= now);
}

bool MayExpire(const Store& store, const FamilyLayout& layout) {
  return std::ranges::any_of(layout.retention, [](const Retention& rule) { return rule.ttl > Duration::zero(); }) ||
         store.HasOwnTtls();
}

bool IsWasteful(const Region& region) {
  const uint64_t waste = *region.waste;
  if (waste < kNotableWaste) return false;
  uint64_t entries = 0;
  for (const Store& store : region.record->stores) {
    for (const FileRef& file : store.files) entries += file.summary().entries;
  }
  return waste >= entries / 2;
}

std::span<const FileRef> HistoryToMerge(const Store& store) {
  constexpr size_t kMostToKeep = 16;
  constexpr size_t kRun = 6;
  const std::span<const FileRef> history = store.history;
  std::span<const FileRef> best;
  for (size_t first = 0; history.size() > kMostToKeep && first + kRun <= history.size(); ++first) {
    const auto run = history.subspan(first, kRun);
    if (std::ranges::any_of(run, [](const FileRef& ref) { return ref.file->damaged(); })) continue;
    if (best.empty() || TotalBytes(run) < TotalBytes(best)) best = run;
  }
  return best;
}

}  // namespace cellfs
