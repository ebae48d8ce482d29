#pragma once

#include <filesystem>
#include <memory>

#include "cluster/net/retry.h"
#include "cluster/zookeeper/registry.h"
#include "store/model/database.h"

namespace cellfs {

inline constexpr std::string_view kClusterScheme = "zk://";
// May follow the path, with the credential's file.
inline constexpr std::string_view kCredentialSuffix = "?credential=";

struct ClusterOptions {
  ZooKeeperPath zookeeper;
  // After this long without an answer a call fails with kTimedOut. At most ten minutes.
  Duration patience = kUsualPatience;
  // Every write waits until it is on disk.
  bool sync = false;
  std::optional<std::filesystem::path> credential;  // If it is not in its usual place.
};

// A cellfs cluster, with the user's credential. Throws unless a region server answers.
std::unique_ptr<Database> OpenCluster(const ClusterOptions& options);

}  // namespace cellfs
