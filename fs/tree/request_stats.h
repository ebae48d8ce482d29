#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "store/model/metric.h"

namespace cellfs {

enum class Request : uint8_t {
  kLookup,
  kGetattr,
  kSetattr,
  kAccess,
  kReaddir,
  kMkdir,
  kRmdir,
  kCreate,
  kLink,
  kUnlink,
  kRename,
  kOpen,
  kRead,
  kWrite,
  kFallocate,
  kFlush,
  kFsync,
  kRelease,
  kStatfs,
};

std::string_view NameOf(Request request);

class RequestStats {
 public:
  void Add(Request request, std::chrono::nanoseconds time, bool failed);
  [[nodiscard]] std::vector<Metric> Metrics() const;

 private:
  static constexpr size_t kRequests = static_cast<size_t>(Request::kStatfs) + 1;
  // From 10 µs to 10 s by factors of ten, and beyond.
  static constexpr size_t kBuckets = 8;

  struct Counts {
    std::array<std::atomic<uint64_t>, kBuckets> buckets{};
    std::atomic<uint64_t> nanoseconds = 0;
    std::atomic<uint64_t> failures = 0;
  };

  std::array<Counts, kRequests> counts_;
};

}  // namespace cellfs
