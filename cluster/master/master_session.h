#pragma once

#include "cluster/master/reign.h"
#include "cluster/rpc/rpc_server.h"

namespace cellfs {

// Answers the calls of master_calls.h. `leading` gives null while the master stands by.
std::unique_ptr<Session> MakeMasterSession(std::function<std::shared_ptr<Reign>()> leading);

}  // namespace cellfs
