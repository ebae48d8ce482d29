#pragma once

#include <atomic>
#include <functional>

#include "store/model/error.h"
#include "store/model/worker.h"
#include "store/upkeep/partitioner.h"
#include "store/upkeep/space_guard.h"

namespace cellfs {

// All that keeps a store in shape, and the threads that see to it: one syncs the log, one flushes, one compacts.
class Upkeep {
 public:
  Upkeep(Core& core, Recovered& recovered);
  ~Upkeep() { Stop(); }

  void Start();
  void Stop();
  // Quick. After every write.
  void NoteCommit();
  // Does now all that is due, and throws what fails.
  void RunDue();

  // Runs a user's write, once there is room and memory for it. Call it without any lock.
  template <typename Action>
  auto Write(uint64_t bytes, WriteKind kind, const Action& action) {
    Admit(bytes, kind);
    try {
      return action();
    } catch (const Error& error) {
      if (error.fault() != Fault::kNoSpace) throw;
    }
    space.Recover(kind);
    return action();
  }

  [[nodiscard]] Duration time_throttled() const { return Duration(throttled_); }

  Flusher flusher;
  Compactor compactor;
  Partitioner partitioner;
  History history;
  Collector collector;
  SpaceGuard space;

 private:
  void Admit(uint64_t bytes, WriteKind kind);
  // Each returns when it will next have something to do.
  Timestamp TendMemory();
  Timestamp TendFiles();
  Timestamp TendTable(const std::shared_ptr<Table>& table);
  Timestamp TendRegion(const std::shared_ptr<Table>& table, const std::string& start, const Usage& usage);
  void MeasureCrowding();
  void Launch(Worker& worker, const char* name, std::function<Timestamp()> task);

  Core& core_;
  std::atomic<size_t> most_files_ = 0;  // In any one store.
  std::atomic<uint64_t> seen_meta_changes_ = 0;
  std::atomic<int64_t> delay_owed_ns_ = 0;
  std::atomic<int64_t> throttled_ = 0;
  Worker sync_worker_;
  Worker flush_worker_;
  Worker compaction_worker_;
};

}  // namespace cellfs
