#pragma once

#include <vector>

#include "store/model/metric.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

std::vector<Metric> MeasureEngine(Core& core, const Upkeep& upkeep);

}  // namespace cellfs
