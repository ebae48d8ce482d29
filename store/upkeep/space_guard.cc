#include "store/upkeep/space_guard.h"

#include <algorithm>

#include "store/model/error.h"
#include "store/upkeep/policy.h"

namespace cellfs {
namespace {

// Shares of the headroom, in quarters, that each kind of caller must leave.
constexpr uint64_t kWhole = 4;
constexpr uint64_t kMost = 3;
constexpr uint64_t kMostCredit = 4 << 20;

// A step that finds no room is no reason to leave out the next.
template <typename Step>
void UnlessFull(Step step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.fault() != Fault::kNoSpace) throw;
  }
}

}  // namespace

void SpaceGuard::CheckRoom(uint64_t bytes) {
  core_.log().ThrowIfFailed();
  Require(bytes, kWhole);
}

void SpaceGuard::Admit(uint64_t bytes, WriteKind kind) {
  if (kind == WriteKind::kFrees) {
    AdmitDelete(bytes);
    return;
  }
  if (credit_.fetch_sub(static_cast<int64_t>(bytes)) > static_cast<int64_t>(bytes)) return;
  Require(bytes, kMost);
  const uint64_t available = Available();
  // A byte that is written takes room in the log and again in a file.
  credit_ = static_cast<int64_t>(std::min((available - std::min(available, Headroom() + bytes)) / 4, kMostCredit));
}

void SpaceGuard::AdmitDelete(uint64_t bytes) {
  if (delete_credit_.fetch_sub(static_cast<int64_t>(bytes)) > static_cast<int64_t>(bytes)) return;
  // Deletes take room too. If they took all of it, no compaction could give any back.
  if (Available() < Headroom() * kMost / kWhole) Reclaim(0, kMost);
  delete_credit_ = static_cast<int64_t>(std::min(Available() / 8, kMostCredit));
}

void SpaceGuard::Recover(WriteKind kind) {
  credit_ = 0;
  if (kind == WriteKind::kFrees) ReleaseReserve();
  Reclaim(0, kWhole);
}

bool SpaceGuard::Tend() {
  constexpr uint64_t kHistoryShare = 10;
  const uint64_t most_history = core_.files()->disk().GetSpace().total / kHistoryShare;
  while (true) {
    const uint64_t history = Measure();
    if (history <= most_history || !history_.GiveWay(history - most_history)) break;
  }
  if (Available() < Headroom() && !Reclaim(0, kWhole)) return false;
  UnlessFull([&] { RestoreReserve(); });
  return true;
}

void SpaceGuard::ReleaseReserve() {
  has_reserve_ = false;
  core_.files()->disk().Remove(kReserveFileName);
}

uint64_t SpaceGuard::Measure() {
  uint64_t live = 0;
  uint64_t history = 0;
  for (const auto& [table, state] : core_.AllTables()) {
    const Usage usage = Usage::Of(*state);
    live += usage.live_bytes;
    history += usage.history_bytes;
  }
  live_bytes_ = live;
  return history;
}

uint64_t SpaceGuard::Headroom() const {
  // Enough to flush, and to compact a region.
  const uint64_t for_compaction = std::min<uint64_t>(live_bytes_ / 8, 512 << 20);
  return core_.memstore_bytes() + for_compaction + (2 * core_.options().reserve_bytes);
}

void SpaceGuard::Require(uint64_t bytes, uint64_t headroom_share) {
  if (Available() >= bytes + (Headroom() * headroom_share / kWhole) || Reclaim(bytes, headroom_share)) return;
  throw Error(Fault::kNoSpace, "the disk of {} is full, but for the room that deleting needs",
              core_.files()->disk().Location())
      .WithRemedy("delete cells, snapshots or other files; writes resume on their own");
}

bool SpaceGuard::Reclaim(uint64_t bytes, uint64_t headroom_share) {
  const std::lock_guard lock(reclaim_mutex_);
  const auto lacking = [&] {
    collector_.DeleteGarbage();
    const uint64_t needed = bytes + (Headroom() * headroom_share / kWhole);
    return needed - std::min(needed, Available());
  };
  const auto give_way = [&] {
    for (uint64_t missing = lacking(); missing > 0; missing = lacking()) {
      bool gave = false;
      UnlessFull([&] { gave = history_.GiveWay(missing); });
      if (!gave) return false;
    }
    return true;
  };
  if (give_way()) return true;

  // Each refused write comes here, and must get its answer quickly.
  const Timestamp now = core_.clock().Peek();
  if (compacted_for_ == core_.last_write() && now < After(compacted_at_, kIdleDelay)) return false;
  compacted_for_ = core_.last_write();
  compacted_at_ = now;
  core_.short_of_space = true;
  try {
    CompactGarbage();
  } catch (const Error&) {
    core_.short_of_space = false;
    throw;
  }
  core_.short_of_space = false;
  return give_way();
}

void SpaceGuard::CompactGarbage() {
  core_.packs().CloseAll();
  if (core_.memstore_bytes() > 0) {
    UnlessFull([&] {
      flusher_.FlushAll();
      collector_.RollLog();
      collector_.Collect();
    });
  }
  // Twice, since the first round shows which packs have become sparse.
  for (int round = 0; round < 2; ++round) {
    for (const auto& table : core_.Tables()) {
      const Usage usage = Usage::Of(*core_.StateOf(*table));
      const auto plan = [&](const Compactor::Subject& it) {
        const bool worthwhile = MayHoldGarbage(it.store, it.layout, usage, core_.clock().Peek());
        return Compactor::Plan{.files = worthwhile ? Compactable(it.store).size() : 0, .vacate = SparsePacks(usage)};
      };
      for (const std::string& start : core_.StateOf(*table)->RegionStarts()) {
        try {
          compactor_.CompactRegion(table, start, plan);
        } catch (const Error& error) {
          // Damage in one region must not keep the others from giving room.
          if (error.fault() != Fault::kNoSpace && error.fault() != Fault::kStale && error.fault() != Fault::kIo) throw;
          core_.log().ThrowIfFailed();
        }
        collector_.DeleteGarbage();
      }
    }
  }
}

void SpaceGuard::RestoreReserve() {
  if (has_reserve_ || core_.options().reserve_bytes == 0) return;
  Disk& disk = core_.files()->disk();
  const uint64_t size = core_.options().reserve_bytes;
  if (!std::ranges::any_of(disk.List(),
                           [&](const DiskEntry& it) { return it.name == kReserveFileName && it.size == size; })) {
    disk.Remove(kReserveFileName);
    disk.Create(kReserveFileName)->Append(std::string(size, '\0'));
  }
  has_reserve_ = true;
}

}  // namespace cellfs
