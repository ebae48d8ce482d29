// Many threads, and many regions and tables.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <filesystem>
#include <thread>

#include "store/io/local_disk.h"
#include "store/model/error.h"
#include "tests/store/test_store.h"

namespace cellfs {
namespace {

using Job = std::function<void(int)>;

EngineOptions WithThreads() {
  EngineOptions options = TinyOptions();
  options.background = true;
  options.warn = [](std::string_view message) { ADD_FAILURE() << message; };
  return options;
}

// Runs each writer `rounds` times, and the others until all writers are done. Each gets the number of its round.
void RunTogether(int rounds, const std::vector<Job>& writers, const std::vector<Job>& others) {
  std::atomic<size_t> writing = writers.size();
  const auto run = [](const Job& job, int round) { EXPECT_NO_THROW(job(round)); };
  std::vector<std::jthread> threads;
  threads.reserve(writers.size() + others.size());
  for (const Job& job : writers) {
    threads.emplace_back([&] {
      for (int round = 0; round < rounds; ++round) run(job, round);
      --writing;
    });
  }
  for (const Job& job : others) {
    threads.emplace_back([&] {
      for (int round = 0; writing > 0; ++round) run(job, round);
    });
  }
}

// Flushes, compactions, splits, merges and snapshots, around the rows "0" to "9".
Job Churn(const TestStore& store, TableId table) {
  return [&store, table](int round) {
    const std::string row = std::to_string(round * 7 % 10);
    store->Split(table, row);
    if (round % 2 == 0) store->Compact(table);
    store->CreateSnapshot(table, row);
    store->Merge(table, row);
    store->RemoveSnapshot(table, row);
  };
}

int64_t Sum(const TableView& view) {
  int64_t sum = 0;
  for (const auto scanner = view.Scan({}); scanner->NextRow();) {
    while (const ScannedCell* cell = scanner->NextCell()) sum += std::stoll(cell->value.ReadAll());
  }
  return sum;
}

TEST(Concurrency, CountersLoseNoAdditionAndNeverGoBack) {
  const int rounds = static_cast<int>(Scaled(2000));
  TestStore store(WithThreads());
  TestTable table(store);
  const Job add = [&](int round) { table.Apply(std::to_string(round % 10), {Add{TheColumn(), 1}}); };
  int64_t last = 0;
  const Job read = [&](int) {
    const int64_t sum = Sum(*store->Read(table.id()));
    EXPECT_GE(sum, std::exchange(last, sum));
  };
  RunTogether(rounds, {add, add, add}, {read, Churn(store, table.id())});
  store.Open();
  EXPECT_EQ(Sum(*store->Read(table.id())), 3 * rounds);
}

TEST(Concurrency, MovesAndImportsAreAtomicNowAndInThePast) {
  TestStore store(WithThreads());
  TestTable table(store);
  table.Set("0 cell", "100");
  table.Set("0 row", "1000");
  const auto row = [](int round, const char* kind) { return fmt::format("{} {}", round % 10, kind); };
  const Job move_cell = [&](int round) {
    store->MoveCell({table.id(), row(round, "cell"), TheColumn()}, {table.id(), row(round + 1, "cell"), TheColumn()},
                    IfExists::kFail, {});
  };
  const Job move_row = [&](int round) {
    store->MoveDirectory({table.id(), row(round, "row")}, {table.id(), row(round + 1, "row")}, IfExists::kFail);
  };
  const Job import_zero_sum = [&](int round) {
    const auto import = store->BeginImport(table.id(), {});
    for (int index = 0; index < (round % 2 == 0 ? 2 : 40); ++index) {
      import->BeginRecord(row(index, "import") + std::to_string(index));
      import->Add({import->UseFamily({"f"}), "q", {.tail = std::to_string(index % 2 == 0 ? round : -round)}});
    }
    import->Commit();
  };
  std::vector<PastTime> times;
  const Job read = [&](int round) {
    EXPECT_EQ(Sum(*store->Read(table.id())), 1100);
    times.push_back({store->Now()});
    EXPECT_EQ(Sum(*store->Read(table.id(), times[round / 2])), 1100);
  };
  RunTogether(static_cast<int>(Scaled(200)), {move_cell, move_row, import_zero_sum}, {read, Churn(store, table.id())});
}

TEST(Concurrency, APowerCutUnderLoadKeepsEverySyncedWrite) {
  TestStore store(WithThreads());
  TestTable table(store);
  table.SetRewind(Duration::zero());
  std::array<std::atomic<int>, 2> synced{-1, -1};
  const auto writer = [&](int index) -> Job {
    return [&, index](int round) {
      const Extent chunk = store->WriteChunk(table.id(), std::to_string(round) + ' ' + Noise(1000, round));
      table.Apply(std::to_string(index), {Put{TheColumn(), {{chunk}}}});
      if (round % 7 != 0) return;
      store->Sync();
      synced.at(index) = round;
    };
  };
  const Job cut = [&](int round) {
    const std::array<int, 2> least{synced[0], synced[1]};
    const TestStore after(TinyOptions(), store.disk().AfterPowerCut(round), store.time());
    for (int index = 0; index < 2; ++index) {
      EXPECT_GE(std::stoi(TestTable(after).Get(std::to_string(index)).value_or("-1")), least.at(index));
    }
  };
  RunTogether(static_cast<int>(Scaled(2000)), {writer(0), writer(1)}, {cut, Churn(store, table.id())});
}

// A new directory on a real disk, and a limit of 1,024 open files.
class FewOpenFiles : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(directory.data()), nullptr);
    ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual_), 0);
    const rlimit few{1024, usual_.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
  }

  void TearDown() override {
    setrlimit(RLIMIT_NOFILE, &usual_);
    std::filesystem::remove_all(directory);
  }

  std::string directory = testing::TempDir() + "cellfs-test-XXXXXX";

 private:
  rlimit usual_{};
};

TEST_F(FewOpenFiles, SufficeForThousandsOfRegionsAndManyTables) {
  const uint64_t regions = Scaled(1000);
  const uint64_t tables = Scaled(100);
  const auto row = [](uint64_t number) { return fmt::format("{:08}", number); };
  const auto open = [&] { return Engine::Open(OpenLocalDisk(directory), EngineOptions::ForMemory(64 << 20)); };
  auto engine = open();
  const auto create = [&](const std::string& name) {
    const TableId table = engine->CreateTable(kDefaultNamespace, name, {});
    engine->AddFamily(table, {"f"});
    return table;
  };
  const TableId wide = create("wide");
  engine->AlterTable(wide, [](TableSettings& settings) { settings.region_size = 4 << 10; });
  auto import = engine->BeginImport(wide, {});
  for (uint64_t number = 0; number < regions; ++number) {
    import->BeginRecord(row(number));
    import->Add({import->UseFamily({"f"}), "q", {.tail = Noise(5 << 10, number)}});
  }
  import->Commit();
  import.reset();
  for (uint64_t number = 0; number < regions; ++number) {
    engine->Mutate(wide, {.row = row(number), .operations = {Put{{"f", "later"}}}});
  }
  for (uint64_t number = 0; number < tables; ++number) {
    const TableId table = create(row(number));
    engine->Mutate(table, {.row = "r", .operations = {Put{TheColumn(), {{engine->WriteChunk(table, row(number))}}}}});
  }
  engine->Close();
  engine.reset();

  engine = open();
  const auto view = engine->Read(wide);
  EXPECT_EQ(view->Regions().size(), regions);
  const auto scanner = view->Scan({});
  for (uint64_t number = 0; number < regions; ++number) {
    ASSERT_EQ(scanner->NextRow(), row(number));
    ASSERT_EQ(scanner->NextCell()->qualifier, "later");
    ASSERT_TRUE(scanner->NextCell()->value.tail == Noise(5 << 10, number));
  }
  for (uint64_t number = 0; number < tables; ++number) {
    const TableId table = engine->FindTable(kDefaultNamespace, row(number), std::nullopt).value();
    ASSERT_EQ(engine->Read(table)->Get("r", TheColumn())->value.view().ReadAll(), row(number));
  }
}

}  // namespace
}  // namespace cellfs
