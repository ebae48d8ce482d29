#include "cluster/root/shared_root.h"

#include "cluster/root/hdfs/root.h"
#include "cluster/root/local_root.h"
#include "store/model/error.h"

namespace cellfs {

std::shared_ptr<SharedRoot> SharedRoot::Open(const std::string& location) {
  if (location.starts_with("hdfs://")) return hdfs::OpenRoot(location);
  if (location.empty() || location.find("://") != std::string::npos) {
    throw Error(Fault::kInvalid, "{} cannot be a cluster's root", Quoted(location))
        .WithRemedy("give a local directory, or hdfs://NAMENODE/PATH");
  }
  return OpenLocalRoot(location);
}

Error TakenOver(const std::string& location) {
  return {Fault::kStale, "{} has been taken over by another server", location};
}

}  // namespace cellfs
