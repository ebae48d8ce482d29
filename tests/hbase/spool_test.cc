#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "cluster/hbase/cell_spool.h"

namespace cellfs::hbase {
namespace {

auto Parts(const SpooledCell& cell) {
  return std::tuple(cell.row, cell.family, cell.qualifier, cell.timestamp, cell.value, cell.ttl);
}

TEST(CellSpool, SortsStablyWithinAndAcrossRuns) {
  for (const size_t run_bytes : {1, 1000, 1 << 20}) {
    std::mt19937 random(run_bytes);
    std::deque<std::string> texts;
    const auto text = [&](size_t least, size_t most) -> std::string_view {
      std::string& bytes = texts.emplace_back(least + (random() % (most - least + 1)), '\0');
      for (char& byte : bytes) byte = random() % 8 == 0 ? '\xff' : '\0';
      return bytes;
    };
    CellSpool spool(run_bytes);
    std::vector<SpooledCell> cells(2000);
    for (SpooledCell& cell : cells) {
      cell = {{text(1, 10), text(1, 1), text(0, 1), static_cast<Millis>(random() % 2), CellType::kPut, text(0, 20)}};
      if (random() % 2 == 0) cell.ttl = Duration(1 + random());
      spool.Add(cell);
    }
    std::ranges::stable_sort(cells, {},
                             [](const auto& it) { return std::tuple(it.row, it.family, it.qualifier, -it.timestamp); });
    for (int pass = 0; pass < 2; ++pass) {
      std::vector<SpooledCell> seen;
      spool.ForEach([&](const SpooledCell& cell) { seen.push_back(cell); });
      EXPECT_TRUE(std::ranges::equal(seen, cells, {}, Parts, Parts)) << run_bytes;
    }
  }
}

TEST(CellSpool, MayBeEmpty) {
  CellSpool().ForEach([](const SpooledCell& /*cell*/) { ADD_FAILURE(); });
}

}  // namespace
}  // namespace cellfs::hbase
