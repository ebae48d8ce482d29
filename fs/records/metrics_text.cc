#include "fs/records/metrics_text.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>
#include <utility>

namespace cellfs {
namespace {

constexpr std::array<std::string_view, 3> kKindNames = {"counter", "gauge", "histogram"};

void AppendEscaped(std::string& out, std::string_view text, std::string_view special) {
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) out += '\\';
    out += byte == '\n' ? 'n' : byte;
  }
}

void AppendSample(std::string& out, std::string_view name, const Metric::Sample& sample) {
  out += name;
  out += sample.suffix;
  char separator = '{';
  for (const auto& [label, value] : sample.labels) {
    out += fmt::format("{}{}=\"", std::exchange(separator, ','), label);
    AppendEscaped(out, value, "\\\n\"");
    out += '"';
  }
  if (!sample.labels.empty()) out += '}';
  // A shell can compare whole numbers only if they have no exponent.
  const bool whole = std::trunc(sample.value) == sample.value;
  out += whole ? fmt::format(" {:.0f}\n", sample.value) : fmt::format(" {}\n", sample.value);
}

}  // namespace

std::string PrometheusText(const std::vector<Metric>& metrics) {
  std::map<std::string_view, std::string> by_name;
  for (const Metric& metric : metrics) {
    std::string& out = by_name[metric.name];
    if (out.empty()) {
      out = fmt::format("# HELP {} ", metric.name);
      AppendEscaped(out, metric.help, "\\\n");
      out += fmt::format("\n# TYPE {} {}\n", metric.name, kKindNames.at(static_cast<size_t>(metric.kind)));
    }
    for (const Metric::Sample& sample : metric.samples) AppendSample(out, metric.name, sample);
  }
  std::string text;
  for (const auto& [name, lines] : by_name) text += lines;
  return text;
}

}  // namespace cellfs
