// What the engine does with damaged files, a failing disk and a full one.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "store/format/coding.h"
#include "tests/fs/error_matchers.h"
#include "tests/store/test_store.h"

namespace cellfs {
namespace {

using testing::ElementsAre;
using Call = SimulatedDisk::Call;

class DamagedLog : public testing::Test {
 protected:
  DamagedLog() {
    for (const std::string row : {"first", "second", "third"}) {
      table.Set(row, row + " value");
      store->Sync();
    }
    store.Kill();
    name = FilesHolding(store.disk(), "first value").at(0);
    bytes = store.disk().Contents().at(name);
  }

  void ExpectRefusedUntouched(Fault fault, const std::string& words) {
    const auto before = store.disk().Contents();
    EXPECT_THAT([&] { store.Open(); }, FailsWith(fault, words));
    EXPECT_TRUE(store.disk().Contents() == before);
  }

  TestStore store;
  TestTable table{store};
  std::string name;
  std::string bytes;
};

TEST_F(DamagedLog, ATornTailIsDroppedAndStaysDropped) {
  store.disk().Overwrite(name, bytes.substr(0, bytes.find("third value")));
  store.Open();
  table.Set("fourth", "");
  store.Open();
  EXPECT_THAT(table.Rows(), ElementsAre("first", "fourth", "second"));
}

TEST_F(DamagedLog, AFlippedBitAnywhereBeforeTheLastSyncIsReported) {
  for (size_t offset = 0; offset < bytes.find("third value"); ++offset) {
    std::string damaged = bytes;
    damaged[offset] = static_cast<char>(damaged[offset] ^ (1 << offset % 8));
    store.disk().Overwrite(name, damaged);
    ExpectRefusedUntouched(Fault::kIo, name);
  }
}

TEST_F(DamagedLog, ZerosInPlaceOfSyncedRecordsAreReported) {
  store.Open();
  table.Set("r", Noise(2000, 0));
  store->Sync();
  store.Kill();
  name = FilesHolding(store.disk(), Noise(100, 0)).at(0);
  store.disk().Overwrite(name, store.disk().Contents().at(name).replace(512, 512, 512, '\0'));
  ExpectRefusedUntouched(Fault::kIo, name);
}

TEST_F(DamagedLog, AShortOrMissingOneIsReportedOnceAnotherFollows) {
  store.Open();
  store.Kill();
  store.disk().Overwrite(name, bytes.substr(0, bytes.find("third value")));
  ExpectRefusedUntouched(Fault::kIo, name);
  store.disk().Remove(name);
  ExpectRefusedUntouched(Fault::kIo, name);
}

TEST_F(DamagedLog, ANewerFormatIsRefusedUntouched) {
  std::string root = store.disk().Contents().at("ROOT");
  root[8] = kFormatVersion + 1;
  Encoder newer;
  newer.Raw(root.substr(0, root.size() - sizeof(uint64_t)));
  newer.Fixed(Checksum(newer.view(), 0));
  store.disk().Overwrite("ROOT", std::string(newer.view()));
  ExpectRefusedUntouched(Fault::kNotSupported, fmt::format("format version {}", kFormatVersion + 1));
}

TEST_F(DamagedLog, ADamagedVersionIsNoNewerFormat) {
  std::string root = store.disk().Contents().at("ROOT");
  root[8] = kFormatVersion + 1;
  store.disk().Overwrite("ROOT", root);
  store.Open();
  EXPECT_THAT(table.Rows(), ElementsAre("first", "second", "third"));
}

TEST_F(DamagedLog, AStoreWithoutItsRootIsNotTakenForANewOne) {
  for (const char* root : {"ROOT", "ROOT.spare"}) store.disk().Remove(root);
  ExpectRefusedUntouched(Fault::kIo, "ROOT");
}

// The value, or "EIO".
std::optional<std::string> Answer(const TestTable& table, const std::string& row) {
  try {
    return table.Get(row);
  } catch (const Error& error) {
    if (error.fault() != Fault::kIo) throw;
    return "EIO";
  }
}

// Far enough for its blocks to be unwrapped ahead of it, by another thread.
TEST(Concurrency, ALongScanGivesEveryRowBeforeADamagedBlockAndThenEio) {
  constexpr size_t kRows = 1500;
  constexpr size_t kDamaged = 1200;
  constexpr size_t kValueSize = 200;
  EngineOptions options{.reserve_bytes = 0, .blocks = {.size = 128, .blocks_per_partition = 16}, .background = false};
  TestStore store(std::move(options));
  TestTable table(store, "t", {.compression = Compression::kNone});
  for (size_t row = 0; row < kRows; ++row) table.Set(fmt::format("{:04}", row), Noise(kValueSize, row));
  store->Flush(table.id());
  size_t rows = 0;
  const auto scan = [&] {
    rows = 0;
    for (const auto scanner = store->Read(table.id())->Scan({}); scanner->NextRow(); ++rows) {
      ASSERT_EQ(scanner->NextCell()->value.tail, Noise(kValueSize, rows));
    }
  };
  scan();
  EXPECT_EQ(rows, kRows);
  store.Close();
  const std::string name = Damage(store.disk(), Noise(kValueSize, kDamaged), ".cells");
  store.Open();
  EXPECT_THAT(scan, FailsWith(Fault::kIo, name));
  EXPECT_THAT(rows, testing::AllOf(testing::Ge(kDamaged - 2), testing::Le(kDamaged)));
}

TEST(DamagedFile, AFlippedBitAnywhereGivesTheRightBytesOrEio) {
  constexpr int kRows = 20;
  TestStore original;
  TestTable written(original);
  for (const char* age : {"old", "new"}) {
    for (int row = 0; row < kRows; ++row) {
      const std::string value = fmt::format("{} {}", age, row);
      written.Apply(
          std::to_string(row),
          {Put{TheColumn(), row % 5 == 0 ? Value{{original->WriteChunk(written.id(), value)}} : Value::Of(value)}});
    }
    original->Flush(written.id());
  }
  original.Close();
  int refusals = 0;
  for (const auto& [name, bytes] : original.disk().Contents()) {
    for (size_t offset = 0; offset < bytes.size() && !name.ends_with(".log"); offset += 3) {
      const auto disk = original.disk().Clone();
      std::string damaged = bytes;
      damaged[offset] = static_cast<char>(damaged[offset] ^ (1 << offset % 8));
      disk->Overwrite(name, damaged);
      try {
        const TestStore store(TinyOptions(), disk, original.time());
        const TestTable table(store);
        for (int row = 0; row < kRows; ++row) {
          ASSERT_THAT(Answer(table, std::to_string(row)), testing::AnyOf("EIO", fmt::format("new {}", row))) << name;
        }
        ASSERT_THAT(table.Rows(), testing::SizeIs(kRows)) << name;
      } catch (const Error& error) {
        ASSERT_THAT(error.fault(), testing::AnyOf(Fault::kIo, Fault::kNotSupported)) << error.what();
        ++refusals;
      }
    }
  }
  EXPECT_GT(refusals, 100);
}

// Whether the file is missing, or else has a bad block.
class UpkeepBesideDamage : public testing::TestWithParam<bool> {};

TEST_P(UpkeepBesideDamage, KeepsFilesFewAndHidesNothing) {
  TestStore store({.background = false});
  TestTable table(store, "t", {.compression = Compression::kNone});
  store->Split(table.id(), "m");
  for (const char* value : {"old", "damaged value"}) {
    table.Set("a", value);
    store->Flush(table.id());
  }
  store.Close();
  const std::string name = Damage(store.disk(), "damaged value", ".cells");
  if (GetParam()) store.disk().Remove(name);
  store.Open();
  for (int round = 0; round < 40; ++round) {
    const auto import = store->BeginImport(table.id(), {});
    for (const char* row : {"a2", "z"}) {
      import->BeginRecord(row);
      import->Add({import->UseFamily({"f"}), "q", {.tail = "x"}, round});
    }
    import->Commit();
    store->Flush(table.id());
    try {
      store->Maintain();
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr(name));
    }
  }
  for (const RegionInfo& region : store->Read(table.id())->Regions()) EXPECT_LT(region.files, 15);
  EXPECT_EQ(Answer(table, "a"), "EIO");
  EXPECT_THAT([&] { store->Compact(table.id()); }, FailsWith(Fault::kIo, name));
}

INSTANTIATE_TEST_SUITE_P(Missing, UpkeepBesideDamage, testing::Bool());

TEST(PassingReadError, KeepsAFileOutOfCompactionOnlyForAWhile) {
  TestStore store({.background = false});
  TestTable table(store);
  for (const char* row : {"a", "b"}) {
    table.Set(row, "value");
    store->Flush(table.id());
  }
  store.disk().Watch([](Call call, const std::string&) {
    if (call == Call::kRead) throw Error(Fault::kIo, "the cable is loose");
    return true;
  });
  EXPECT_EQ(Answer(table, "a"), "EIO");
  store.disk().Watch({});
  EXPECT_EQ(Answer(table, "a"), "value");
  const auto files_after = [&](Duration wait) {
    store.Wait(wait);
    store->Maintain();
    return store->Read(table.id())->Regions().front().files;
  };
  const uint64_t files = files_after(std::chrono::seconds(30));
  EXPECT_EQ(files_after(std::chrono::seconds(31)), files - 1);
}

TEST(DamagedPack, IsNotCompactedAgainAtOnce) {
  TestStore store({.background = false});
  TestTable table(store);
  table.SetRewind(Duration::zero());
  constexpr int kRows = 40;
  for (int row = 0; row < kRows; ++row) table.Set(std::to_string(row), Noise(2 * kMaxInlineSize, row));
  for (int row = 1; row < kRows; ++row) table.Apply(std::to_string(row), {DeleteRow{}});
  store->Flush(table.id());
  const std::string pack = Damage(store.disk(), Noise(100, 0), ".pack");
  EXPECT_THAT([&] { store->Compact(table.id()); }, FailsWith(Fault::kIo, pack));
  int reads = 0;
  store.disk().Watch([&](Call call, const std::string& name) {
    reads += call == Call::kRead && name == pack ? 1 : 0;
    return true;
  });
  store.Wait(std::chrono::seconds(30));
  store->Maintain();
  store.disk().Watch({});
  EXPECT_EQ(reads, 0);
}

TEST(FailedSync, IsNeverReportedAsSuccessAfterwards) {
  for (const char* ending : {".log", ".pack"}) {
    TestStore store;
    TestTable table(store);
    table.Set("r", Noise(2 * kMaxInlineSize, 0));
    store.disk().Watch([&](Call call, const std::string& name) {
      if (call == Call::kSync && name.ends_with(ending)) throw Error(Fault::kIo, "the disk fails");
      return true;
    });
    EXPECT_THAT([&] { store->Sync(); }, FailsWith(Fault::kIo));
    store.disk().Watch({});
    EXPECT_THAT([&] { store->Sync(); }, FailsWith(Fault::kIo));
    EXPECT_THAT([&] { table.Set("r", ""); }, FailsWith(Fault::kIo));
    EXPECT_TRUE(table.Get("r") == Noise(2 * kMaxInlineSize, 0));
    EXPECT_THAT([&] { store.Close(); }, FailsWith(Fault::kIo));
  }
}

// By the size of a value.
class FullDisk : public testing::TestWithParam<size_t> {
 protected:
  static constexpr uint64_t kCapacity = 8 << 20;

  static std::shared_ptr<SimulatedDisk> SmallDisk() {
    auto disk = std::make_shared<SimulatedDisk>();
    disk->SetCapacity(kCapacity);
    return disk;
  }

  static std::string RowName(int row) { return fmt::format("{:06}", row); }

  // Returns the number of rows that fitted.
  int Fill() {
    for (int row = 0;; ++row) {
      try {
        table.Set(RowName(row), Noise(GetParam(), row));
        if (row % 16 == 0) store->Maintain();
      } catch (const Error& error) {
        EXPECT_EQ(error.fault(), Fault::kNoSpace) << error.what();
        return row;
      }
    }
  }

  TestStore store{{.reserve_bytes = 64 << 10, .background = false}, SmallDisk()};
  TestTable table{store};
};

TEST_P(FullDisk, RefusesWritesButReadsAndDeletesAndThenResumes) {
  const int rows = Fill();
  EXPECT_GT(rows * GetParam(), kCapacity / 2);
  EXPECT_THAT([&] { table.Set(RowName(0), Noise(1 << 20, 1)); }, FailsWith(Fault::kNoSpace));
  store->Sync();
  store.OpenAfterPowerCut(0);
  for (int row = 0; row < rows; ++row) ASSERT_TRUE(table.Get(RowName(row)) == Noise(GetParam(), row)) << row;
  for (int row = 0; row < rows; ++row) table.Apply(RowName(row), {DeleteRow{}});
  EXPECT_GT(Fill(), rows * 2 / 3);
}

TEST_P(FullDisk, HistoryGivesWayBeforeAWriteIsRefused) {
  table.Set("r", "first");
  const PastTime first{store->Now()};
  for (uint64_t written = 0; written < 4 * kCapacity; written += GetParam()) {
    table.Set("r", Noise(GetParam(), written));
    if (written / GetParam() % 64 == 0) store->Maintain();
  }
  EXPECT_THAT([&] { return table.Get("r", first); }, FailsWith(Fault::kOutOfRange));
}

TEST_P(FullDisk, FilledByOthersStillOpensAndTakesDeletes) {
  for (int row = 0; row < 10; ++row) table.Set(RowName(row), Noise(GetParam(), row));
  store->Maintain();
  for (const bool restart : {false, true}) {
    store.disk().Overwrite("other", std::string(store.disk().GetSpace().available, 'x'));
    if (restart) store.Open();
    EXPECT_THAT([&] { table.Set("r", Noise(1 << 20, 0)); }, FailsWith(Fault::kNoSpace));
    table.Apply(RowName(restart ? 1 : 0), {DeleteRow{}});
    store.disk().Remove("other");
    table.Set("r", "resumed");
    store->Maintain();
  }
  store.Open();
  EXPECT_THAT(table.Rows(), testing::SizeIs(9));
}

INSTANTIATE_TEST_SUITE_P(Values, FullDisk, testing::Values(1000, 100'000), testing::PrintToStringParamName());

}  // namespace
}  // namespace cellfs
