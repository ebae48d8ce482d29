#pragma once

#include "cluster/daemon/server.h"

namespace cellfs {

// Serves the regions that the master gives it. When it has been fenced, or its clock has gone wrong, it joins anew.
std::unique_ptr<Server> MakeRegionServer(ServerOptions options);

}  // namespace cellfs
