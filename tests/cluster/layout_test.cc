#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <ranges>

#include "cluster/master/balancer.h"
#include "cluster/net/locations.h"

namespace cellfs {
namespace {

constexpr TableId kTable{9};

std::string Key(uint64_t number) { return number % 10 == 0 ? "" : std::to_string(number); }

RowRange RandomRange(std::mt19937_64& random) {
  const uint64_t start = random() % 10;
  return {Key(start), Key(start + 1 + (random() % (10 - start)))};
}

TEST(Layout, EachRowIsWithTheServerThatGotItLast) {
  std::mt19937_64 random(1);
  Layout layout;
  layout.Assign(kTable, {{}, ServerId{1}});
  std::vector<ServerId> expected(10, ServerId{1});
  for (Timestamp version = 1; version < 500; ++version) {
    const Holding holding{RandomRange(random), static_cast<ServerId>(1 + (random() % 3)), Parcel{.epoch = version}};
    layout.Assign(kTable, holding);
    EXPECT_FALSE(layout.NoteDelivered(holding.server, version - 1));
    EXPECT_TRUE(layout.NoteDelivered(holding.server, version));
    for (uint64_t row = 0; row < 10; ++row) {
      if (holding.rows.Contains(Key(row))) expected[row] = holding.server;
      for (const ServerId server : {ServerId{1}, ServerId{2}, ServerId{3}}) {
        ASSERT_EQ(Covers(layout.RowsOf(server, kTable), RangeOfRow(Key(row))), server == expected[row]);
      }
    }
    std::vector<ServerId> runs;
    std::ranges::unique_copy(expected, std::back_inserter(runs));
    ASSERT_EQ(layout.tables[kTable].size(), runs.size());
  }
}

TEST(Locations, GiveOnlyTheLatestThatHoldsThePlace) {
  std::mt19937_64 random(1);
  Locations<RowRange> locations;
  for (int round = 0; round < 2000; ++round) {
    const uint64_t number = random() % 10;
    const std::string row = Key(number);
    const RowPlace place{row, random() % 2 == 0};
    const std::string meant = place.before ? Key(number == 0 ? 9 : number - 1) : row;
    const auto found = locations.Find(place, [&](RowPlace) {
      RowRange range = RandomRange(random);
      while (!range.Contains(meant)) range = RandomRange(random);
      return range;
    });
    ASSERT_TRUE(found->Contains(meant));
    ASSERT_EQ(locations.Find(place, [](RowPlace) { return RowRange(); }), found);
    if (random() % 2 == 0) locations.Forget(*found);
  }
}

TEST(Balancer, EndsWithEachTableAndTheTotalsEven) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    std::map<ServerId, Fleet::Standing> standings;
    for (uint32_t server = 1 + (random() % 5); server > 0; --server) {
      for (uint64_t table = 0; table < 4; ++table) {
        standings[ServerId{server}].report.regions[TableId{table}] = random() % 2 == 0 ? 0 : random() % 9;
      }
    }
    for (int moves = 0; const auto plan = PlanRebalance(standings); ++moves) {
      ASSERT_LT(moves, 100);
      ASSERT_GT(standings[plan->from].report.regions[plan->table]--, 0U);
      ++standings[plan->to].report.regions[plan->table];
    }
    std::map<std::optional<TableId>, std::map<ServerId, uint64_t>> counts;
    for (const auto& [server, standing] : standings) {
      for (const auto& [table, regions] : standing.report.regions)
        counts[std::nullopt][server] += counts[table][server] = regions;
    }
    for (const auto& [table, of_servers] : counts) {
      const auto [least, most] = std::ranges::minmax(std::views::values(of_servers));
      ASSERT_LE(most, least + 1);
    }
  }
}

TEST(Address, IsParsedOrRefused) {
  EXPECT_EQ(Address::Parse("[::1]:80"), (Address{"::1", 80}));
  EXPECT_THAT(Address::ParseList("a,[::1],b:1", 7),
              testing::ElementsAre(Address{"a", 7}, Address{"::1", 7}, Address{"b", 1}));
  for (const char* text : {"", "a", ":1", "a:", "a:65536", "a:-1", "a:1x", "::1", "a/b:1"}) {
    EXPECT_THROW(Address::Parse(text), Error) << text;
  }
}

}  // namespace
}  // namespace cellfs
