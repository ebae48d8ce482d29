#pragma once

#include <optional>
#include <string>

#include "cluster/root/shared_root.h"
#include "cluster/zookeeper/registry.h"

namespace cellfs {

// A root holds these folders:
//
//   cluster            The file IDENTITY: lines that give the format, the cluster's id, and its place in ZooKeeper.
//   data               The store files and packs of all tables.
//   master-ID-*        The master's store. Each master renames it, which fences the one before.
//   server-N[-*]       The root and logs of a region server. The master renames it to fence the server.

// The id of the root's cluster, or none if it has none yet. Throws if the root is another's, or holds other things.
std::optional<std::string> ReadClusterId(SharedRoot& root, const ZooKeeperPath& zookeeper);
// Makes a cluster in the root, unless another is quicker.
void FoundCluster(SharedRoot& root, const ZooKeeperPath& zookeeper);
// Throws if a member belongs to another cluster than the root's.
void CheckSameCluster(SharedRoot& root, const ZooKeeperPath& zookeeper, Registry& registry);

// What every name of the master's folder begins with.
std::string MasterFolderPrefix(const std::string& cluster);
// Its name while the server lives.
std::string ServerFolder(uint32_t server);
// The server whose folder that is, under any of its names.
std::optional<uint32_t> ServerOfFolder(std::string_view folder);

}  // namespace cellfs
