#include "store/upkeep/usage.h"

namespace cellfs {

Usage Usage::Of(const TableState& state) {
  Usage usage;
  std::unordered_set<FileId> counted;
  const auto count_in = [&](uint64_t& total) {
    return [&counted, &total](const FileLease& file, uint64_t size) {
      total += counted.insert(file.id()).second ? size : 0;
    };
  };
  const auto hold_for_history = [&](const FileLease& file, uint64_t) { usage.held_by_history.insert(file.id()); };

  for (const auto& region : state.regions) {
    for (const Store& store : region->record->stores) {
      for (const FileRef& ref : store.history) EachFile(ref, hold_for_history);
      if (state.DeathOf(store.family) != kEndOfTime) continue;
      for (const FileRef& ref : store.files) {
        EachFile(ref, count_in(usage.live_bytes));
        const StoreFileInfo& info = ref.file->info();
        usage.live_share[ref.file->lease().id()] += ref.bytes;
        const double share = static_cast<double>(ref.bytes) / static_cast<double>(info.size);
        for (const PackUse& use : info.packs) {
          usage.live_share[use.pack->lease().id()] += static_cast<uint64_t>(static_cast<double>(use.bytes) * share);
        }
      }
    }
  }
  for (const auto& [name, snapshot] : state.snapshots) {
    EachFile(snapshot->state, count_in(usage.snapshot_bytes));
    EachFile(snapshot->state, [&](const FileLease& file, uint64_t) { usage.held_by_snapshots.insert(file.id()); });
  }
  EachFile(state, count_in(usage.history_bytes));
  usage.files = counted.size();
  return usage;
}

bool Usage::IsSparse(FileId id, uint64_t size) const {
  constexpr uint64_t kSmallestGain = 256 << 10;
  const auto share = live_share.find(id);
  return share != live_share.end() && share->second <= size * 7 / 10 && size - share->second >= kSmallestGain &&
         !held_by_snapshots.contains(id) && !held_by_history.contains(id);
}

bool Usage::HasSparseFiles(const Store& store) const {
  bool sparse = false;
  for (const FileRef& ref : store.files) {
    EachFile(ref, [&](const FileLease& file, uint64_t size) { sparse |= IsSparse(file.id(), size); });
  }
  return sparse;
}

}  // namespace cellfs
