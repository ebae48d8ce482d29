#pragma once

#include <memory>
#include <string>

#include "cluster/root/shared_root.h"

namespace cellfs::hdfs {

// Starts Java, the first time. Throws at once if the name node does not answer; later calls wait for it.
std::shared_ptr<SharedRoot> OpenRoot(std::string location);

}  // namespace cellfs::hdfs
