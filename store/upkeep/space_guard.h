#pragma once

#include <atomic>
#include <mutex>

#include "store/upkeep/collector.h"
#include "store/upkeep/compactor.h"
#include "store/upkeep/flusher.h"
#include "store/upkeep/history.h"

namespace cellfs {

// Whether a write may use the room that is held back: deleting is how a user gets out of a full disk.
enum class WriteKind : uint8_t { kAdds, kFrees };

// Refuses writes while the disk still has the room that flushes and compactions need to give space back.
// Before it refuses one, history and garbage give way. Call it without any lock.
class SpaceGuard {
 public:
  SpaceGuard(Core& core, Flusher& flusher, Compactor& compactor, History& history, Collector& collector)
      : core_(core), flusher_(flusher), compactor_(compactor), history_(history), collector_(collector) {
    Measure();
  }

  // Looks at the disk each time, and is stricter than Admit, so that a write that passes can also be committed.
  void CheckRoom(uint64_t bytes);
  // Mostly goes by what the disk had to spare when it was last looked at.
  void Admit(uint64_t bytes, WriteKind kind);
  // After the disk has refused a write. Afterwards it is worth trying once more.
  void Recover(WriteKind kind);

  // Keeps history within its share of the disk, and makes room if there is too little. Returns whether there is.
  bool Tend();
  // Deletes the file that holds room back.
  void ReleaseReserve();

 private:
  // Notes the bytes that the present needs, and returns those of history.
  uint64_t Measure();
  [[nodiscard]] uint64_t Headroom() const;
  [[nodiscard]] uint64_t Available() const { return core_.files()->disk().GetSpace().available; }
  // Never refuses.
  void AdmitDelete(uint64_t bytes);
  void Require(uint64_t bytes, uint64_t headroom_share);
  // Returns whether `bytes` are now available beyond that share of the headroom.
  bool Reclaim(uint64_t bytes, uint64_t headroom_share);
  void CompactGarbage();
  void RestoreReserve();

  Core& core_;
  Flusher& flusher_;
  Compactor& compactor_;
  History& history_;
  Collector& collector_;
  std::atomic<int64_t> credit_ = 0;
  std::atomic<int64_t> delete_credit_ = 0;
  std::atomic<uint64_t> live_bytes_ = 0;
  std::atomic<bool> has_reserve_ = false;

  std::mutex reclaim_mutex_;
  Timestamp compacted_for_ = 0;  // The last write before garbage was last compacted in vain.
  Timestamp compacted_at_ = 0;
};

}  // namespace cellfs
