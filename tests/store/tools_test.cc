// Check, salvage, dump and backup.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "store/tools/backup.h"
#include "store/tools/check.h"
#include "store/tools/dump.h"
#include "store/tools/salvage.h"
#include "tests/fs/error_matchers.h"
#include "tests/store/comparison.h"
#include "tests/store/simulation.h"

namespace cellfs {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

auto Into(Texts& lines) {
  return [&lines](std::string_view line) { lines.emplace_back(line); };
}

Texts Faults(const SimulatedDisk& disk) {
  Texts faults;
  const CheckSummary summary = CheckStore(Inspection(disk.Clone()), Into(faults));
  EXPECT_EQ(summary.faults, faults.size());
  return faults;
}

BackupSummary BackUp(TestStore& store, const std::shared_ptr<SimulatedDisk>& target) {
  const auto image = store->Backup();
  const Manifest manifest = Manifest::Decode(image->Manifest());
  CheckBackupTarget(target, manifest.root.store_id);
  return CopyBackup(manifest, store.disk(), *target, [](uint64_t, uint64_t) {});
}

void Advance(Simulation& simulation, int steps) {
  for (int step = 0; step < steps; ++step) {
    simulation.Step();
    ASSERT_EQ(simulation.Verify(), "");
  }
}

// Rows with an old value in one file and a new one in another.
class DamagedStore : public testing::Test {
 protected:
  DamagedStore() {
    for (const char* age : {"old", "new"}) {
      for (int row = 10; row < 40; ++row) table.Set(std::to_string(row), fmt::format("{} value {}", age, row));
      store->Flush(table.id());
    }
  }

  Texts SalvageAll() {
    Texts notes;
    Salvage(Inspection(store.disk().Clone(), [this] { return store.time(); }), *saved, Into(notes));
    return notes;
  }

  TestStore store;
  TestTable table{store, "t", {.compression = Compression::kNone}};
  TestStore saved;
};

TEST_F(DamagedStore, CheckFindsAFlippedBitAnywhere) {
  table.Apply("large", {Put{TheColumn(), {{store->WriteChunk(table.id(), "chunk")}}}});
  store->CreateSnapshot(table.id(), "s");
  table.Apply("10", {DeleteRow{}});
  store->Compact(table.id());
  store.Close();
  ASSERT_THAT(Faults(store.disk()), IsEmpty());
  for (const auto& [name, bytes] : store.disk().Contents()) {
    for (size_t offset = 0; offset < bytes.size() && !name.ends_with(".log"); offset += 5) {
      std::string damaged = bytes;
      damaged[offset] = static_cast<char>(damaged[offset] ^ (1 << offset % 8));
      store.disk().Overwrite(name, damaged);
      try {
        ASSERT_THAT(Faults(store.disk()), AllOf(testing::Not(IsEmpty()), testing::Each(HasSubstr(name))))
            << "at byte " << offset;
      } catch (const Error& error) {
        ASSERT_THAT(error.what(), HasSubstr(name));
      }
    }
    store.disk().Overwrite(name, bytes);
  }
}

TEST_F(DamagedStore, CheckNamesTheRowsAndSalvageGivesWhatReadsGive) {
  store->CreateSnapshot(table.id(), "s");
  store.Close();
  const std::string name = Damage(store.disk(), "new value 25", ".cells");
  EXPECT_THAT(Faults(store.disk()),
              ElementsAre(AllOf(HasSubstr(name), HasSubstr(R"(affects default/t, family "f", from row "2)"),
                                HasSubstr(R"(affects the snapshot "s" of default/t)"))));
  EXPECT_THAT(SalvageAll(), testing::Contains(HasSubstr(R"(left out the cell "f:q" of row "25")")));
  store.Open();
  const TestTable copy(saved);
  for (int number = 10; number < 40; ++number) {
    const std::string row = std::to_string(number);
    if (copy.Get(row)) {
      EXPECT_EQ(copy.Get(row), "new value " + row);
    } else {
      EXPECT_THAT([&] { return table.Get(row); }, FailsWith(Fault::kIo));
    }
  }
  EXPECT_GT(copy.Rows().size(), 20);
}

TEST_F(DamagedStore, SalvageKeepsTheNewestValuesWhenAnOlderFileIsMissing) {
  store.Close();
  const std::string name = FilesHolding(store.disk(), "old value 25").at(0);
  store.disk().Remove(name);
  EXPECT_THAT(Faults(store.disk()), ElementsAre(AllOf(HasSubstr(name), HasSubstr("the first row to the last row"))));
  EXPECT_THAT(SalvageAll(), testing::Contains(HasSubstr("older versions")));
  for (int row = 10; row < 40; ++row)
    EXPECT_EQ(TestTable(saved).Get(std::to_string(row)), fmt::format("new value {}", row));
}

TEST_F(DamagedStore, ADamagedLargeValueIsNamedAndNoOlderOneTakesItsPlace) {
  table.Set("25", Noise(kMaxInlineSize, 0) + "the end");
  store->Sync();
  store.Kill();
  const std::string name = Damage(store.disk(), "the end", ".pack");
  EXPECT_THAT(Faults(store.disk()), ElementsAre(AllOf(HasSubstr(name), HasSubstr(R"(row "25")"))));
  EXPECT_THAT(SalvageAll(), ElementsAre(HasSubstr(R"(row "25")"), HasSubstr("left out all history")));
  EXPECT_EQ(TestTable(saved).Get("25"), std::nullopt);
}

TEST_F(DamagedStore, SalvageGoesOnPastDamageInALog) {
  for (const char* row : {"lost", "later"}) table.Set(row, std::string(row) + " value");
  store->Sync();
  store.Kill();
  const std::string name = Damage(store.disk(), "lost value", ".log");
  EXPECT_THAT(Faults(store.disk()), ElementsAre(AllOf(HasSubstr(name), HasSubstr("values that they had before"))));
  SalvageAll();
  EXPECT_EQ(TestTable(saved).Get("later"), "later value");
}

TEST_F(DamagedStore, EitherCopyOfTheRootAndOfMetaIsEnoughAndIsMendedByAMount) {
  store.Close();
  for (const bool missing : {false, true}) {
    for (const std::string which : {"ROOT", "meta", "ROOT.spare"}) {
      const std::string name = which == "meta" ? FileName{ReadRoot(store.disk())->meta_file}.ToString() : which;
      SCOPED_TRACE(which + (missing ? " is missing" : " is zeros"));
      store.disk().Overwrite(name, std::string(store.disk().Contents().at(name).size(), '\0'));
      if (missing) store.disk().Remove(name);
      // A store of an earlier build has no spare.
      if (!missing || which != "ROOT.spare") {
        EXPECT_THAT(Faults(store.disk()), ElementsAre(AllOf(HasSubstr(name), HasSubstr("affects no row"))));
      }
      store.Open();
      EXPECT_EQ(table.Get("25"), "new value 25");
      store.Kill();
      EXPECT_THAT(Faults(store.disk()), IsEmpty());
      EXPECT_TRUE(store.disk().Contents().contains("ROOT.spare"));
    }
  }
}

TEST_F(DamagedStore, OpensByItsSpareOnAFullDiskAndIsSalvagedByIt) {
  table.Set("logged", "value");
  store.Close();
  store.disk().Remove(FileName{ReadRoot(store.disk())->meta_file}.ToString());
  store.disk().Remove("ROOT");
  SalvageAll();
  EXPECT_EQ(TestTable(saved).Get("logged"), "value");
  store.disk().Overwrite(kReserveFileName, std::string(1000, '\0'));
  store.disk().SetCapacity(store.disk().GetSpace().total - store.disk().GetSpace().available);
  store.Open();
  EXPECT_EQ(table.Get("logged"), "value");
}

TEST(Salvage, OfASoundStoreCopiesAllOfItsPresent) {
  for (uint64_t seed = 0; seed < Scaled(10); ++seed) {
    Simulation simulation(seed);
    Advance(simulation, 150);
    TestStore& store = simulation.store();
    ASSERT_THAT(Faults(store.disk()), IsEmpty());
    TestStore saved(TinyOptions(), std::make_shared<SimulatedDisk>(), store.time());
    Salvage(Inspection(store.disk().Clone(), [&] { return store.time(); }), *saved, [](std::string_view) {});
    reference::World world = simulation.world();
    for (auto& [name, table] : world) table.snapshots.clear();
    ASSERT_EQ(CompareWorld(*saved, world), "") << "seed " << seed;
  }
}

TEST(Dump, PrintsEachEntryOfALogAndOfAStoreFile) {
  TestStore store;
  TestTable table(store, "t", {.compression = Compression::kNone});
  table.Apply("alice", {Put{{"f", "city"}, Value::Of("Paris\n"), 12345}});
  store->Flush(table.id());
  for (const char* ending : {".log", ".cells"}) {
    const std::string name = FilesHolding(store.disk(), "Paris", ending).at(0);
    Texts lines;
    Texts damage;
    DumpFile(store.disk().Clone(), FileName::Parse(name).value(), store.disk().Contents().at(name).size(), Into(lines),
             Into(damage));
    EXPECT_THAT(lines, testing::Contains(HasSubstr("\"alice\"\t\"f\"\t\"city\"\t12345\tPut\t\"Paris\\n\"\t")));
    EXPECT_THAT(damage, IsEmpty());
  }
}

TEST(Backup, CutShortAtAnyCallLeavesTheOldCopyOrTheNewAndCanGoOn) {
  for (uint64_t seed = 0; seed < Scaled(1); ++seed) {
    Simulation simulation(seed);
    const auto target = std::make_shared<SimulatedDisk>();
    size_t copied_step = 0;
    for (int run = 0; run < 3; ++run) {
      Advance(simulation, 40);
      std::vector<std::shared_ptr<SimulatedDisk>> cuts;
      target->Watch([&](SimulatedDisk::Call, const std::string&) {
        cuts.push_back(target->AfterPowerCut(cuts.size()));
        return true;
      });
      BackUp(simulation.store(), target);
      target->Watch({});
      const auto verify = [&](const SimulatedDisk& disk, size_t least) {
        const TestStore copy(TinyOptions(), disk.Clone(), simulation.store().time());
        return simulation.VerifyPrefix(*copy, least) + fmt::format("{}", fmt::join(Faults(copy.disk()), ""));
      };
      ASSERT_EQ(verify(*target->AfterPowerCut(run), simulation.last_step()), "");
      for (const auto& cut : cuts) {
        ASSERT_EQ(verify(*cut, copied_step), "");
        BackUp(simulation.store(), cut);
        ASSERT_EQ(verify(*cut, simulation.last_step()), "");
      }
      copied_step = simulation.last_step();
    }
  }
}

class BackupTest : public testing::Test {
 protected:
  BackupTest() {
    table.Set("r", "first");
    BackUp(store, target);
  }

  [[nodiscard]] TestStore Mount() const { return TestStore(TinyOptions(), target, store.time() + kSecond); }

  TestStore store;
  TestTable table{store};
  std::shared_ptr<SimulatedDisk> target = std::make_shared<SimulatedDisk>();
};

TEST_F(BackupTest, ASecondRunCopiesOnlyMetaAndRemovesTheOldOne) {
  const size_t files = FilesHolding(*target, "", ".cells").size();
  EXPECT_THAT(BackUp(store, target), testing::FieldsAre(1, testing::Gt(0), files - 1, 1));
}

TEST_F(BackupTest, APackThatHasGrownIsCopiedAgain) {
  for (const std::string value : {"one", "two"}) {
    table.Apply("r", {Put{TheColumn(), {{store->WriteChunk(table.id(), value)}}}});
    BackUp(store, target);
    EXPECT_EQ(TestTable(Mount()).Get("r"), value);
  }
}

TEST_F(BackupTest, ACopyThatWasOnlyMountedIsBroughtUpToDate) {
  {
    const TestStore copy = Mount();
    copy->Compact(TestTable(copy).id());
  }
  table.Set("r", "second");
  BackUp(store, target);
  EXPECT_EQ(TestTable(Mount()).Get("r"), "second");
}

TEST_F(BackupTest, ACopyThatWasWrittenToIsRefusedUntouched) {
  TestTable(Mount()).Set("r", "its own");
  for (int round = 0; round < 2; ++round) {
    const auto before = target->Contents();
    EXPECT_THAT([&] { BackUp(store, target); }, FailsWith(Fault::kNotEmpty, "written to"));
    EXPECT_TRUE(target->Contents() == before);
    Mount().Close();
  }
}

TEST_F(BackupTest, AnotherStoreAndThisOneItselfAreRefused) {
  TestStore other;
  EXPECT_THAT([&] { BackUp(other, target); }, FailsWith(Fault::kNotEmpty, "not a backup"));
  EXPECT_THAT([&] { BackUp(store, store.disk().Clone()); }, FailsWith(Fault::kNotEmpty, "not a backup"));
}

}  // namespace
}  // namespace cellfs
