#pragma once

#include "cluster/daemon/server.h"

namespace cellfs {

// Stands by until it is the first master that ZooKeeper lists, and then leads.
std::unique_ptr<Server> MakeMaster(ServerOptions options);

}  // namespace cellfs
