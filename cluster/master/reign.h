#pragma once

#include <future>
#include <shared_mutex>

#include "cluster/master/fleet.h"
#include "cluster/master/sweeper.h"
#include "store/model/worker.h"

namespace cellfs {

// A master for as long as it leads. One thread sees to dead servers and delivered parcels, and one to what can wait:
// balancing and collecting.
class Reign {
 public:
  Reign(Presence& presence, RpcClient& rpc);
  ~Reign() { End(); }

  void End();
  std::vector<Metric> Metrics();

  // Waits until the fleet is settled, and runs `change` while it stays so. Commits even if that throws, since only a
  // new version lets a server go on with rows that it has stopped serving. Returns that version.
  Timestamp ChangeSettled(const std::function<void(Ledger::Change&)>& change);
  // Gives whole regions to another server. False if the first no longer holds them, or the other is gone.
  bool Move(TableId table, const RowRange& rows, ServerId from, ServerId to);
  // In order, each with its server.
  std::vector<std::pair<RowRange, ServerId>> RegionsOf(const Layout& layout, TableId table);

 private:
  Worker watch_;
  Worker chores_;

 public:
  Presence& presence;
  Fleet fleet;
  Ledger ledger;
  Sweeper sweeper;
  // Commands share it, so that the balancer moves no rows from under them.
  std::shared_mutex balancing;

 private:
  void Launch(Worker& worker, const char* name, std::function<Duration()> task);
  Duration Watch();
  Duration DoChores();
  bool IsDead(const ServerEntry& server, Fleet::Health health) const;

  std::stop_source ending_;
  std::map<ServerId, std::future<void>> recoveries_;
  std::atomic<uint64_t> moves_ = 0;
  std::atomic<uint64_t> recovered_ = 0;
};

}  // namespace cellfs
