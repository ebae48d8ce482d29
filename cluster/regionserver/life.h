#pragma once

#include "cluster/daemon/log_roller.h"
#include "cluster/daemon/presence.h"
#include "cluster/protocol/envelope.h"
#include "cluster/replica/replica.h"
#include "cluster/rpc/rpc_server.h"

namespace cellfs {

// A region server from its joining until it stops or is fenced.
//
// It acknowledges a write only after a flush of its log, which fails once the master has taken its folder over. It
// answers anything only under a lease, which it gets by seeing that the folder is still there. So neither ZooKeeper nor
// a master need be up, and a successor that waits out the lease is sure to be alone.
class Life final : public Service {
 public:
  Life(Presence& presence, ServerId id);

  [[nodiscard]] Presence& presence() const { return presence_; }
  [[nodiscard]] Replica& replica() { return replica_; }

  // Renews the lease. False if this life is over.
  bool Tend();
  // Leaves the store so that the master can hand it on at once, if that is still possible.
  void Retire();
  [[nodiscard]] bool HasLease() const;

  // Before each request.
  void Admit(const Stamp& caller);
  // Waits until the clock has passed a time from elsewhere, if it can be that of a right clock.
  void Await(Timestamp time);
  region_call::Report MakeReport();
  std::vector<Metric> Metrics();

  std::unique_ptr<Session> NewSession() override;
  void CheckWell() override;

 private:
  Presence& presence_;
  std::string folder_;
  Replica replica_;
  LogRoller roller_{presence_, replica_.engine()};
  TroubleLog troubles_;
  std::atomic<Deadline> lease_end_;

  std::atomic<uint64_t> requests_ = 0;
  std::atomic<uint64_t> requests_a_second_ = 0;
  std::pair<Deadline, uint64_t> counted_{SteadyClock::now(), 0};
  Deadline next_expiry_;

  std::mutex mutex_;
  std::optional<uint64_t> reported_changes_;
  region_call::Report report_;
};

}  // namespace cellfs
