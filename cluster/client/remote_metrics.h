#pragma once

#include "cluster/client/router.h"

namespace cellfs {

// The stores' metrics, added up over the servers that answer.
std::vector<Metric> SumMetrics(Router& router);

}  // namespace cellfs
