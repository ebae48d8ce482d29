#pragma once

#include <filesystem>
#include <string>

#include "cluster/client/cluster.h"

namespace cellfs {

// The arguments of `master` and `regionserver`, as typed.
struct ServerRequest {
  std::string zookeeper;
  std::string root;
  std::string listen = "127.0.0.1:0";
  std::string metrics = "127.0.0.1:0";
  std::string session_timeout = "6s";
  std::string memory = "512M";
  bool sync = false;
  bool skip_damage = false;
  std::optional<std::filesystem::path> credential;
};

// Until SIGTERM or SIGINT.
void RunServer(Role role, const ServerRequest& request);

inline bool IsCluster(std::string_view store) { return store.starts_with(kClusterScheme); }
// Of zk://...[?credential=FILE], with all else as usual.
ClusterOptions ClusterAt(std::string_view store);

void RunClusterStatus(const ClusterOptions& cluster);
void RunCopy(const std::filesystem::path& store, const ClusterOptions& cluster);
// `table` is NAMESPACE/TABLE, and `row` is spelled as a name.
void RunMove(const ClusterOptions& cluster, const std::string& table, const std::string& row,
             const std::string& server);

}  // namespace cellfs
