#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cellfs {

struct Metric {
  enum class Kind : uint8_t { kCounter, kGauge, kHistogram };

  struct Sample {
    double value = 0;
    std::vector<std::pair<std::string_view, std::string>> labels;
    std::string_view suffix;  // Of a histogram's parts: _bucket, _sum or _count.
  };

  std::string_view name;
  Kind kind = Kind::kGauge;
  std::string_view help;
  std::vector<Sample> samples;

  static Metric Counter(std::string_view name, std::string_view help, uint64_t value) {
    return {name, Kind::kCounter, help, {{.value = static_cast<double>(value)}}};
  }
  static Metric Gauge(std::string_view name, std::string_view help, uint64_t value) {
    return {name, Kind::kGauge, help, {{.value = static_cast<double>(value)}}};
  }
};

}  // namespace cellfs
