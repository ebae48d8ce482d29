#include "cluster/client/remote_metrics.h"

#include <set>

namespace cellfs {
namespace {

// The names in a Metric are expected to last.
std::string_view Lasting(std::string_view text) {
  static std::mutex mutex;
  static std::set<std::string, std::less<>> texts;
  const std::lock_guard lock(mutex);
  return *texts.emplace(text).first;
}

}  // namespace

std::vector<Metric> SumMetrics(Router& router) {
  using SampleKey = std::pair<decltype(Metric::Sample::labels), std::string_view>;
  std::map<std::string_view, std::pair<Metric, std::map<SampleKey, double>>> sums;
  router.AskThoseUp(region_call::GetMetrics(), [&](std::vector<Metric> metrics) {
    for (Metric& metric : metrics) {
      auto& [head, samples] = sums[Lasting(metric.name)];
      head = {Lasting(metric.name), metric.kind, Lasting(metric.help)};
      for (Metric::Sample& sample : metric.samples) {
        for (auto& [name, value] : sample.labels) name = Lasting(name);
        samples[{std::move(sample.labels), Lasting(sample.suffix)}] += sample.value;
      }
    }
  });
  std::vector<Metric> metrics;
  metrics.reserve(sums.size());
  for (auto& [name, sum] : sums) {
    Metric& metric = metrics.emplace_back(sum.first);
    for (const auto& [key, value] : sum.second) metric.samples.push_back({value, key.first, key.second});
  }
  return metrics;
}

}  // namespace cellfs
