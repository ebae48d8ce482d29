#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "cluster/client/router.h"
#include "store/engine/engine.h"
#include "store/io/local_disk.h"
#include "tests/cluster/test_cluster.h"

namespace cellfs {
namespace {

using testing::ElementsAre;

Column TheColumn() { return {"f", "q"}; }

TableId MakeTable(Database& database) {
  const TableId table = database.CreateTable(kDefaultNamespace, "t", {});
  database.AddFamily(table, {"f"});
  return table;
}

void Set(Database& database, TableId table, std::string row, std::string value, std::string qualifier = "q") {
  database.Mutate(table, {std::move(row), {}, {Put{{"f", std::move(qualifier)}, Value::Of(std::move(value))}}});
}

// All that a scan gives but its times, with a hash for each value.
std::vector<std::string> Describe(Scanner& scanner) {
  std::vector<std::string> lines;
  while (const auto row = scanner.NextRow()) {
    lines.emplace_back(*row);
    while (const ScannedCell* cell = scanner.NextCell()) {
      lines.push_back(fmt::format(" {}:{} {}", cell->family, cell->qualifier, Checksum(cell->value.ReadAll(), 0)));
    }
  }
  return lines;
}

std::optional<Fault> FaultOf(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error.fault();
  }
}

// The same random history in an embedded store and in a cluster whose regions and servers come and go.
class Twins {
 public:
  explicit Twins(uint64_t seed) : random_(seed) {}

  void Step() {
    const uint64_t choice = Below(100);
    if (choice < 70) {
      Write();
    } else if (choice < 80) {
      Command();
    } else if (choice < 88) {
      Disturb();
    } else {
      Compare(sides_[1].database);
    }
  }

  // With the cluster, or with a copy of it.
  void Compare(Database& other) {
    const TableId other_table = other.FindTable(kDefaultNamespace, "t", std::nullopt).value();
    ScanSpec spec{.reverse = Below(2) == 0, .all_versions = Below(2) == 0, .empty_rows = Below(2) == 0};
    if (Below(2) == 0) spec.start = Row();
    if (Below(2) == 0) spec.stop = Row();
    if (Below(3) == 0) spec.limit = Below(9);
    const auto compare = [&](const Moment& ours, const Moment& theirs) {
      const auto expected = sides_[0].database.Read(sides_[0].table, ours);
      const auto actual = other.Read(other_table, theirs);
      ASSERT_EQ(Describe(*actual->Scan(spec)), Describe(*expected->Scan(spec)));
      ASSERT_EQ(actual->Columns(spec, 100), expected->Columns(spec, 100));
    };
    compare(Present{}, Present{});
    for (const SnapshotInfo& it : sides_[0].database.Snapshots(sides_[0].table))
      compare(SnapshotName{it.name}, SnapshotName{it.name});
    for (size_t mark = 0; mark < sides_[0].marks.size(); mark += 1 + Below(4)) {
      compare(PastTime{sides_[0].marks[mark]}, PastTime{sides_[1].marks[mark]});
    }
  }

  [[nodiscard]] TestCluster& cluster() { return cluster_; }

 private:
  struct Side {
    Database& database;
    TableId table = MakeTable(database);
    std::vector<Timestamp> marks;
  };

  uint64_t Below(uint64_t bound) { return random_() % bound; }
  std::string Row() { return fmt::format("r{:02}", Below(30)); }

  void Both(const std::function<void(Database&, TableId)>& action) {
    const auto expected = FaultOf([&] { action(sides_[0].database, sides_[0].table); });
    ASSERT_EQ(FaultOf([&] { action(sides_[1].database, sides_[1].table); }), expected);
  }

  void Write() {
    const Column column{"f", fmt::format("q{}", Below(4))};
    const Value value =
        Value::Of(std::string(Below(8) == 0 ? Below(1'500'000) : Below(30'000), static_cast<char>(random_())));
    const std::vector<Operation> choices = {
        Put{column, value},   Put{column, value}, Put{.column = column, .value = value, .append = true},
        DeleteColumn{column}, Add{{"f", "n"}, 1}, RemoveDirectory{"f"}};
    const Mutation mutation{Row(), {}, {choices[Below(choices.size())]}};
    if (Below(10) > 0) {
      Both([&](Database& database, TableId table) { database.Mutate(table, mutation); });
      return;
    }
    const std::vector rows{Row(), Row(), Row(), Row()};
    Both([&](Database& database, TableId table) {
      const auto import = database.BeginImport(table, {});
      const ImportFamily family = import->UseFamily({"g"});
      for (const std::string& row : rows) {
        import->BeginRecord(row);
        import->Add({family, column.qualifier, value.view()});
      }
      EXPECT_EQ(import->Commit().rows, std::set(rows.begin(), rows.end()).size());
    });
  }

  void Command() {
    const std::string name = fmt::format("s{}", Below(2));
    const std::vector<std::function<void(Database&, TableId)>> choices = {
        [&](Database& it, TableId table) { it.CreateSnapshot(table, name); },
        [&](Database& it, TableId table) { it.CreateSnapshot(table, name); },
        [&](Database& it, TableId table) { it.RemoveSnapshot(table, name); },
        [&](Database& it, TableId table) { it.Restore(table, SnapshotName{name}, "r1"); },
        [&](Database& it, TableId table) { it.Compact(table); },
        [&](Database& it, TableId table) { it.RemoveFamily(table, "g"); },
        [&](Database& it, TableId table) { it.DropFamily(table, "g"); }};
    Both(choices[Below(choices.size())]);
    for (Side& side : sides_) side.marks.push_back(side.database.Now());
  }

  void Disturb() {
    auto& [database, table, marks] = sides_[1];
    const uint64_t choice = Below(12);
    if (choice < 4) {
      database.Split(table, Row());
    } else if (choice < 8) {
      cluster_.Move("t", Row(), Below(3));
    } else if (choice < 10) {
      if (database.Read(table)->Regions().size() > 1) database.Merge(table, Row());
    } else if (choice < 11) {
      cluster_.StopServer();
      cluster_.StartServer();
    } else {
      cluster_.RestartMaster();
    }
  }

  std::mt19937_64 random_;
  ScratchDirectory directory_;
  TestCluster cluster_{3};
  std::unique_ptr<Engine> embedded_ = Engine::Open(OpenLocalDisk(directory_.path()));
  std::unique_ptr<Database> client_ = OpenCluster(cluster_.options());
  std::array<Side, 2> sides_{Side{*embedded_}, Side{*client_}};
};

TEST(Cluster, AgreesWithAnEmbeddedStoreAndSoDoItsCopies) {
  Twins twins(1);
  for (int step = 0; step < 500; ++step) ASSERT_NO_FATAL_FAILURE(twins.Step()) << "at step " << step;

  const ClusterImage image = OpenClusterImage(twins.cluster().options());
  const auto backup = Engine::Open(image.disk, {.read_only = true});
  const TestCluster second(2);
  CopyIntoCluster(image.manifest, image.disk, second.options());
  const auto copy = OpenCluster(second.options());
  for (int round = 0; round < 3; ++round) {
    twins.Compare(*backup);
    twins.Compare(*copy);
  }
  EXPECT_EQ(FaultOf([&] { CopyIntoCluster(image.manifest, image.disk, second.options()); }), Fault::kExists);
}

TEST(Cluster, ARepeatedWriteGivesItsFirstResultOnAnyLaterServer) {
  TestCluster cluster(2);
  const auto database = OpenCluster(cluster.options());
  const TableId table = MakeTable(*database);
  Set(*database, table, "row", "40");
  Router router(cluster.options());
  const region_call::Mutate call{{SlotId{7}, 1}, false, table, {"row", {}, {Add{TheColumn(), 2}}}};
  const auto send = [&] {
    return router.AtRow(table, {"row"}, [&](const Router::Location& it) { return router.Ask(it.server, call); }).result;
  };
  const MutationResult first = send();
  Set(*database, table, "row", "7");
  const auto expect_first = [&] {
    const MutationResult again = send();
    EXPECT_EQ(again.commit, first.commit);
    EXPECT_THAT(again.counters, ElementsAre(42));
    EXPECT_EQ(again.written.value().value.tail, "42");
    EXPECT_EQ(again.previous.value().value.tail, "40");
    EXPECT_EQ(database->Read(table)->Get("row", TheColumn()).value().value.tail, "7");
  };
  expect_first();
  for (const size_t server : {0, 1}) {
    cluster.Move("t", "row", server);
    expect_first();
  }
  cluster.StopServer();
  cluster.FenceServer();
  expect_first();
}

TEST(Cluster, AScanGoesOnWithinARowWhenItsServerStops) {
  TestCluster cluster(1);
  const auto database = OpenCluster(cluster.options());
  const TableId table = MakeTable(*database);
  constexpr int kCells = 300;
  for (const char* row : {"a", "b"}) {
    for (int cell = 0; cell < kCells; ++cell)
      Set(*database, table, row, std::string(10'000, 'x'), fmt::format("{:03}", cell));
  }
  for (const bool reverse : {false, true}) {
    const std::vector<std::string> expected = Describe(*database->Read(table)->Scan({.reverse = reverse}));
    const auto scanner = database->Read(table)->Scan({.reverse = reverse});
    const std::string row(scanner->NextRow().value());
    Set(*database, table, row, "later", reverse ? "298+" : "299+");
    cluster.StopServer();
    cluster.StartServer();
    size_t cells = 0;
    while (const ScannedCell* cell = scanner->NextCell())
      ASSERT_THAT(expected.at(++cells), testing::HasSubstr(std::string(cell->qualifier) + ' '));
    EXPECT_EQ(Describe(*scanner), std::vector(expected.begin() + 1 + static_cast<ptrdiff_t>(cells), expected.end()));
  }
}

TEST(Cluster, ConcurrentAddsStayExactWhileRegionsMoveAndAServerIsFenced) {
  TestCluster cluster(3);
  const auto database = OpenCluster(cluster.options());
  const TableId table = MakeTable(*database);
  std::array<std::atomic<int64_t>, 4> added{};
  {
    std::vector<std::jthread> writers;
    writers.reserve(added.size());
    for (size_t index = 0; index < added.size(); ++index) {
      writers.emplace_back([&, index](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          const Mutation mutation{std::to_string(index), {}, {Add{TheColumn(), 1}}};
          ASSERT_THAT(database->Mutate(table, mutation).counters, ElementsAre(++added.at(index)));
        }
      });
    }
    for (size_t round = 0; round < 12; ++round) {
      database->Split(table, std::to_string(round % 4));
      cluster.Move("t", std::to_string(round % 4), round);
    }
    cluster.FenceServer();
    database->Flush(table);
  }
  database->Sync();
  for (size_t index = 0; index < added.size(); ++index) {
    const auto stored = database->Read(table)->Get(std::to_string(index), TheColumn());
    EXPECT_EQ(stored.value().value.tail, std::to_string(added.at(index)));
  }
}

TEST(Cluster, AnOpenValueIsReadFromWhereACompactionHasMovedIt) {
  const TestCluster cluster(1);
  const auto database = OpenCluster(cluster.options());
  const TableId table = MakeTable(*database);
  std::string bytes;
  while (bytes.size() < 300'000) bytes += std::to_string(bytes.size());
  Set(*database, table, "kept", bytes);
  Set(*database, table, "replaced", bytes);
  const Version kept = database->Read(table)->Get("kept", TheColumn()).value();
  const Version replaced = database->Read(table)->Get("replaced", TheColumn()).value();
  database->Mutate(table, {"replaced", {}, {DeleteRow()}});
  for (int round = 0; round < 2; ++round) {
    database->Purge(table);
    EXPECT_TRUE(Slice(kept.value.view(), 1000, 200'000).view().ReadAll() == bytes.substr(1000, 200'000));
    EXPECT_EQ(FaultOf([&] { std::ignore = replaced.value.view().ReadAll(); }), Fault::kStale);
  }
}

TEST(Cluster, PurgeErasesAValueThatSeveralServersHaveHeld) {
  const TestCluster cluster(2);
  const auto database = OpenCluster(cluster.options());
  const TableId table = MakeTable(*database);
  database->AlterFamily(table, "f", [](FamilySettings& settings) { settings.compression = Compression::kNone; });
  const auto files_holding = [&](std::string_view text) {
    size_t count = 0;
    for (const auto& folder : std::filesystem::directory_iterator(cluster.root())) {
      const auto disk = OpenLocalDisk(folder);
      for (const DiskEntry& file : disk->List()) count += disk->ReadAll(file).find(text) != std::string::npos ? 1 : 0;
    }
    return count;
  };
  Set(*database, table, "a", "a secret");
  Set(*database, table, "b", std::string(100'000, ' ') + "a secret");
  Set(*database, table, "z", "to be kept");
  database->Split(table, "m");
  for (const size_t server : {0, 1}) cluster.Move("t", "a", server);
  for (const char* row : {"a", "b"}) database->Mutate(table, {row, {}, {DeleteRow()}});
  ASSERT_GT(files_holding("a secret"), 1U);
  database->Purge(table);
  EXPECT_EQ(files_holding("a secret"), 0U);
  EXPECT_EQ(database->Read(table)->Get("z", TheColumn()).value().value.tail, "to be kept");
}

}  // namespace
}  // namespace cellfs
