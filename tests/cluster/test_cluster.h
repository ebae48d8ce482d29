#pragma once

#include <list>
#include <thread>

#include "cluster/client/administration.h"
#include "cluster/daemon/server.h"
#include "tests/cluster/services.h"

namespace cellfs {

// A master and region servers in this process, on real ZooKeeper and a local root.
class TestCluster {
 public:
  // On a new root, or on a copy of that one.
  explicit TestCluster(int servers, const std::filesystem::path& original = {});
  ~TestCluster();

  [[nodiscard]] const ClusterOptions& options() const { return client_; }
  [[nodiscard]] std::filesystem::path root() const { return directory_.path() / "root"; }
  [[nodiscard]] std::vector<Member> Servers() const;

  void StartServer();
  // The one that has run longest.
  void StopServer() { servers_.pop_front(); }
  // Takes a server's folder away, as a master does that thinks it dead. The server lives on until it notices.
  void FenceServer() const;
  void RestartMaster();
  // Of a table in the default namespace.
  void Move(const std::string& table, const std::string& row, size_t server) const;

 private:
  void AwaitServers() const;

  ScratchDirectory directory_;
  ClusterOptions client_;
  ServerOptions server_;
  std::optional<std::jthread> master_;
  std::list<std::jthread> servers_;
};

}  // namespace cellfs
