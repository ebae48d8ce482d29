#include "fs/records/metrics_text.h"

#include <gtest/gtest.h>

namespace cellfs {
namespace {

TEST(MetricsText, MergesNamesEscapesLabelsAndKeepsWholeNumbersWhole) {
  const Metric labelled{"b_total", Metric::Kind::kCounter, "B.", {{0.5, {{"table", "a\"\\\n"}, {"le", "1"}}, "_x"}}};
  EXPECT_EQ(
      PrometheusText({Metric::Counter("b_total", "B.", 1), Metric::Gauge("a", "A.", 10'000'000'000'000'000), labelled}),
      R"(# HELP a A.
# TYPE a gauge
a 10000000000000000
# HELP b_total B.
# TYPE b_total counter
b_total 1
b_total_x{table="a\"\\\n",le="1"} 0.5
)");
}

}  // namespace
}  // namespace cellfs
