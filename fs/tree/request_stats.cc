#include "fs/tree/request_stats.h"

#include <fmt/core.h>

namespace cellfs {
namespace {

constexpr std::chrono::nanoseconds kFirstBound = std::chrono::microseconds(10);

double Seconds(std::chrono::nanoseconds time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

std::string_view NameOf(Request request) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"lookup", "getattr", "setattr", "access", "readdir", "mkdir", "rmdir", "create", "link", "unlink", "rename",
       "open", "read", "write", "fallocate", "flush", "fsync", "release", "statfs"});
  return kNames.at(static_cast<size_t>(request));
}

void RequestStats::Add(Request request, std::chrono::nanoseconds time, bool failed) {
  Counts& counts = counts_.at(static_cast<size_t>(request));
  size_t bucket = 0;
  for (auto bound = kFirstBound; bucket + 1 < kBuckets && time > bound; bound *= 10) ++bucket;
  ++counts.buckets.at(bucket);
  counts.nanoseconds += time.count();
  if (failed) ++counts.failures;
}

std::vector<Metric> RequestStats::Metrics() const {
  Metric requests{"cellfs_requests_total", Metric::Kind::kCounter, "Requests from the kernel."};
  Metric failures{"cellfs_request_failures_total", Metric::Kind::kCounter, "Requests that failed."};
  Metric times{"cellfs_request_seconds", Metric::Kind::kHistogram, "Time that requests took in the daemon."};
  for (size_t index = 0; index < kRequests; ++index) {
    const Counts& counts = counts_.at(index);
    const std::pair<std::string_view, std::string> op("op", NameOf(static_cast<Request>(index)));
    double total = 0;
    auto bound = kFirstBound;
    for (size_t bucket = 0; bucket < kBuckets; ++bucket, bound *= 10) {
      total += static_cast<double>(counts.buckets.at(bucket));
      const std::string limit = bucket + 1 < kBuckets ? fmt::format("{}", Seconds(bound)) : "+Inf";
      times.samples.push_back({total, {op, {"le", limit}}, "_bucket"});
    }
    times.samples.push_back({Seconds(std::chrono::nanoseconds(counts.nanoseconds)), {op}, "_sum"});
    times.samples.push_back({total, {op}, "_count"});
    requests.samples.push_back({total, {op}});
    failures.samples.push_back({static_cast<double>(counts.failures), {op}});
  }
  return {requests, failures, times};
}

}  // namespace cellfs
