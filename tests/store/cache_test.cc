// What the cache keeps, as told by the reads that reach the disk.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/store/test_store.h"

namespace cellfs {
namespace {

class Cache : public testing::Test {
 protected:
  static constexpr int kRows = 8000;
  static constexpr uint64_t kBudget = 256 << 10;

  Cache() {
    for (int row = 0; row < kRows; ++row) table.Set(Row(row), Noise(200, row));
    store->Flush(table.id());
    store.disk().Watch([this](SimulatedDisk::Call call, const std::string&) {
      reads += call == SimulatedDisk::Call::kRead ? 1 : 0;
      return true;
    });
  }

  static std::string Row(int number) { return fmt::format("{:05}", number); }

  int ReadsFor(const std::function<void()>& work) {
    reads = 0;
    work();
    return reads;
  }

  void Get(int row) { EXPECT_TRUE(table.Get(Row(row)) == Noise(200, row)) << row; }

  std::string ScanRow(int row) {
    const auto scanner = store->Read(table.id())->Scan(ScanSpec::OfRow(Row(row)));
    return scanner->NextRow() ? scanner->NextCell()->value.ReadAll() : "none";
  }

  int reads = 0;
  TestStore store{{.cache_bytes = kBudget, .background = false}};
  TestTable table{store};
};

TEST_F(Cache, KeepsABlockInUseThroughScansAndOtherReads) {
  Get(0);
  Get(0);
  for (int row = 100; row < kRows; row += 10) {
    Get(row);
    Get(row);
    if (row % 2000 == 0) {
      ASSERT_THAT(table.Rows(), testing::SizeIs(kRows));
    }
    ASSERT_EQ(ReadsFor([&] { Get(0); }), 0) << row;
  }
  EXPECT_EQ(ReadsFor([&] { Get(100); }), 1);
}

TEST_F(Cache, KeepsABlockThatWasReadOnceUntilItIsFull) {
  Get(0);
  EXPECT_EQ(ReadsFor([&] { Get(0); }), 0);
  for (int row = 100; row < kRows - 100; row += 20) Get(row);
  Get(kRows - 1);
  EXPECT_EQ(ReadsFor([&] { Get(kRows - 1); }), 1);
  EXPECT_EQ(ReadsFor([&] { Get(kRows - 1); }), 0);
}

TEST_F(Cache, ReadsOneBlockForARowAndThenNone) {
  Get(0);
  for (int row = 0; row < 500; ++row) {
    ASSERT_LE(ReadsFor([&] { ScanRow(row); }), 1) << row;
    ASSERT_EQ(ReadsFor([&] { EXPECT_TRUE(ScanRow(row) == Noise(200, row)); }), 0) << row;
  }
}

TEST_F(Cache, NeverShowsARowAsItWas) {
  const auto expect_before_and_after_flush = [&](const std::string& value) {
    EXPECT_TRUE(ScanRow(1) == value);
    store->Flush(table.id());
    EXPECT_TRUE(ScanRow(1) == value);
  };
  expect_before_and_after_flush(Noise(200, 1));
  const Timestamp second = table.Set(Row(1), "second").written.value().timestamp;
  expect_before_and_after_flush("second");
  table.Apply(Row(1), {DeleteVersion{TheColumn(), second}});
  expect_before_and_after_flush(Noise(200, 1));
  table.Apply(Row(1), {DeleteRow{}});
  expect_before_and_after_flush("none");
}

}  // namespace
}  // namespace cellfs
