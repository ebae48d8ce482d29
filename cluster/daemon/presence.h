#pragma once

#include <atomic>
#include <mutex>

#include "cluster/daemon/server.h"
#include "cluster/root/shared_root.h"
#include "cluster/rpc/credential.h"
#include "store/model/worker.h"

namespace cellfs {

// A server's place in its cluster. It keeps the server listed in ZooKeeper, and holds its clock against ZooKeeper's.
// Nothing's safety rests on ZooKeeper: while that is away, the cluster goes on as it is.
class Presence {
 public:
  // Throws if the root or the credential will not do.
  Presence(ServerOptions options, Role role);
  ~Presence() { attendant_.Stop(); }

  [[nodiscard]] const ServerOptions& options() const { return options_; }
  [[nodiscard]] const Credential& credential() const { return credential_; }
  [[nodiscard]] SharedRoot& root() const { return *root_; }
  [[nodiscard]] Registry& registry() const { return *registry_; }
  // After Arrive.
  [[nodiscard]] const std::string& cluster() const { return cluster_; }

  // Waits for ZooKeeper and for the root's cluster, which a master founds. False if it was stopped first.
  bool Arrive(const std::stop_token& stop);
  // Lists the server under a new name, and returns that once its clock is right.
  std::optional<Member> Announce(const Address& listening, const std::stop_token& stop);
  void Withdraw();

  // Whether it is within the bound. This also notices a jump since ZooKeeper was last heard.
  [[nodiscard]] bool ClockIsRight() const;
  // The system's time, but never out of bounds.
  [[nodiscard]] Timestamp Time() const;

 private:
  [[nodiscard]] Timestamp ReferenceTime() const;
  void Attend();

  ServerOptions options_;
  Role role_;
  Credential credential_;
  std::shared_ptr<SharedRoot> root_;
  std::unique_ptr<Registry> registry_;
  std::string cluster_;
  std::atomic<Timestamp> reference_offset_ = 0;  // From the steady clock. 0 until it is known.

  std::mutex mutex_;
  std::optional<Member> self_;
  TroubleLog troubles_;
  Worker attendant_;
};

}  // namespace cellfs
