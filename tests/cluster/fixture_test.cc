#include <gtest/gtest.h>

#include "store/core/table.h"
#include "tests/cluster/test_cluster.h"

namespace cellfs {
namespace {

// Its table was split at "m" and spread over two servers. One was stopped with no master up, and the other killed with
// writes in its log.
TEST(ClusterFixture, OfFormatOneIsServedWhole) {
  const TestCluster cluster(2, CELLFS_CLUSTER_FIXTURE);
  const auto database = OpenCluster(cluster.options());
  const TableId table = database->FindTable(kDefaultNamespace, "t", std::nullopt).value();
  const auto contents = [&](const Moment& moment) {
    std::string text;
    for (const auto scanner = database->Read(table, moment)->Scan({.all_versions = true});
         const auto row = scanner->NextRow();) {
      while (const ScannedCell* cell = scanner->NextCell()) {
        const std::string value = cell->value.ReadAll();
        text += fmt::format("{}={} ", *row, value == std::string(70'000, 'x') ? "large" : value);
      }
    }
    return text;
  };
  EXPECT_EQ(contents(Present{}), "a=logged a=flushed b=large z=logged z=flushed ");
  EXPECT_EQ(contents(SnapshotName{"s"}), "a=flushed y=deleted z=flushed ");
}

}  // namespace
}  // namespace cellfs
