#pragma once

#include "cluster/client/cluster.h"
#include "store/format/manifest.h"

namespace cellfs {

struct ServerStatus {
  struct Load {
    uint64_t regions = 0;
    uint64_t bytes = 0;
    uint64_t requests_a_second = 0;
  };

  Member member;
  std::optional<Load> load;
  std::string trouble;  // Without a load, why.
};

struct ClusterStatus {
  std::vector<Member> masters;  // The first leads.
  std::vector<ServerStatus> servers;
};

// Needs no master.
ClusterStatus GetClusterStatus(const ClusterOptions& options);

// `server` is a name or an address.
void MoveRegion(const ClusterOptions& options, const std::string& space, const std::string& table,
                const std::string& row, const std::string& server);

// The whole cluster as an embedded store that can only be read. Its files last as long as the disk does.
struct ClusterImage {
  Manifest manifest;
  std::shared_ptr<Disk> disk;
};
ClusterImage OpenClusterImage(const ClusterOptions& options);

// Adds a store's namespaces and tables to the cluster, with their history and snapshots, all or none.
void CopyIntoCluster(const Manifest& manifest, const std::shared_ptr<Disk>& source, const ClusterOptions& options);

}  // namespace cellfs
