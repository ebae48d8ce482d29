#pragma once

#include <string>
#include <vector>

#include "store/model/metric.h"

namespace cellfs {

// Prometheus's text format. Metrics that share a name are printed as one.
std::string PrometheusText(const std::vector<Metric>& metrics);

}  // namespace cellfs
