#pragma once

#include "cluster/regionserver/life.h"

namespace cellfs {

// Answers the calls of region_calls.h.
std::unique_ptr<Session> MakeRegionSession(Life& life);

}  // namespace cellfs
