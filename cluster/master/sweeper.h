#pragma once

#include "cluster/master/fleet.h"
#include "cluster/replica/server_disk.h"

namespace cellfs {

// Deletes the files that have been known to more than one server, and those of dead servers, once nobody needs them.
// Only the master takes files from one server to another, so while it does not, a file that no server names stays so.
class Sweeper {
 public:
  // While one lives, nothing is deleted.
  using Hold = std::shared_ptr<const Sweeper*>;

  Sweeper(SharedRoot& root, Ledger& ledger, Fleet& fleet)
      : root_(root), data_(root.OpenFolder(kDataFolder)), ledger_(ledger), fleet_(fleet) {}

  [[nodiscard]] Disk& data() const { return *data_; }
  [[nodiscard]] uint64_t collected() const { return collected_; }
  Hold TakeHold();

  void NoteGarbage() { due_ = true; }
  // If some server has let go of a file since the last time.
  void SweepIfDue(const std::map<ServerId, Fleet::Standing>& standings);
  // False if there is a hold. kTryAgain unless the fleet is settled.
  bool Sweep();

 private:
  SharedRoot& root_;
  std::shared_ptr<Disk> data_;
  Ledger& ledger_;
  Fleet& fleet_;
  std::atomic<bool> due_ = true;
  std::atomic<uint64_t> collected_ = 0;
  uint64_t released_ = 0;
  Deadline next_;

  std::mutex mutex_;  // Held for a whole sweep.
  Hold hold_ = std::make_shared<const Sweeper*>(this);
};

}  // namespace cellfs
