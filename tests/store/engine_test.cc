// Single promises of the engine that the random tests cannot see, or once found broken.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/fs/error_matchers.h"
#include "tests/store/test_store.h"

namespace cellfs {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class EngineTest : public testing::Test {
 protected:
  // Into "f:q". With `padding` it is too large for the log.
  void Import(const Attributes& attributes, std::vector<ImportedCell> cells, size_t padding = 0) {
    const auto import = store->BeginImport(table.id(), attributes);
    import->BeginRecord("r");
    for (ImportedCell& cell : cells) {
      cell.family = import->UseFamily({"f"});
      cell.qualifier = "q";
      import->Add(cell);
    }
    import->BeginRecord("padding");
    import->Add({.qualifier = "q", .value = {.tail = std::string(padding, '.')}, .ttl = cells.back().ttl});
    import->Commit();
  }

  [[nodiscard]] uint64_t BytesIn(std::string_view ending) const {
    uint64_t bytes = 0;
    for (const DiskEntry& file : store.disk().List()) bytes += file.name.ends_with(ending) ? file.size : 0;
    return bytes;
  }

  void LetIdle() {
    for (int round = 0; round < 3; ++round) {
      store.Wait(1min);
      store->Maintain();
    }
  }

  TestStore store;
  TestTable table{store, "t", {.compression = Compression::kNone}};
};

TEST_F(EngineTest, ABulkWriteLeavesTheUsualAttributesOfACellAlone) {
  table.Set("r", "first");
  store->Mutate(table.id(), {.row = "r",
                             .operations = {Put{.column = TheColumn(), .attributes = {.mode = 0666}}},
                             .keep_directories = false});
  EXPECT_EQ(table.Versions("r").front().attributes, Attributes());
  Import({.uid = 7}, {{}});
  EXPECT_EQ(table.Versions("r").front().attributes, Attributes());
}

TEST_F(EngineTest, AttributesSetAfterAPutInOneMutationAddNoVersion) {
  table.Apply("r", {Put{TheColumn()}, SetCellAttributes{TheColumn(), {.mode = 0600}}});
  ASSERT_THAT(table.Versions("r"), SizeIs(1));
  EXPECT_EQ(table.Versions("r").front().attributes.mode, 0600);
}

TEST_F(EngineTest, AnImportedPlainWritePassesAFutureVersionOfTheSameImport) {
  Import({}, {{.value = {.tail = "future"}, .timestamp = kStartOfTests * 2}, {.value = {.tail = "plain"}}});
  EXPECT_EQ(table.Versions("r").front().value.tail, "plain");
}

TEST_F(EngineTest, AnEmptyRowUsesNoFamily) {
  table.Apply("r", {MakeDirectory{}});
  store->RemoveFamily(table.id(), "f");
  EXPECT_THAT(store->Read(table.id())->info().families, IsEmpty());
}

TEST_F(EngineTest, APowerCutAfterAPackWasCollectedLosesNoSyncedWrite) {
  table.SetRewind(0s);
  table.Set("large", Noise(2 * kMaxInlineSize, 0));
  table.Set("synced", "x");
  table.Apply("large", {DeleteRow{}});
  store->Flush(table.id());
  ASSERT_EQ(BytesIn(".pack"), 0);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const TestStore after(TinyOptions(), store.disk().AfterPowerCut(seed), store.time());
    ASSERT_THAT(TestTable(after).Rows(), ElementsAre("synced"));
  }
}

TEST_F(EngineTest, TheClockNeverGoesBackAcrossRestarts) {
  Timestamp last = 0;
  for (int round = 0; round < 6; ++round) {
    const auto result = table.Apply(std::to_string(round), {Put{TheColumn()}, Put{TheColumn()}, Put{TheColumn()}});
    EXPECT_GT(result.commit, last);
    last = result.written->timestamp;
    if (round % 2 == 0) store.Close();
    store.Wait(-1h);
    store.Open();
  }
}

TEST_F(EngineTest, AnExplicitTimestampDoesNotMoveTheClock) {
  table.Apply("r", {Put{.column = TheColumn(), .timestamp = kStartOfTests * 2}});
  store.Open();
  EXPECT_LT(store->Now(), kStartOfTests + kSecond);
}

TEST_F(EngineTest, AViewStaysAsItWasWhateverFollows) {
  table.Set("r", Noise(2 * kMaxInlineSize, 1));
  table.SetRewind(0s);
  store->Flush(table.id());
  const auto view = store->Read(table.id());
  table.Apply("r", {DeleteRow{}});
  store->Compact(table.id());
  store->DropTable(table.id());
  LetIdle();
  EXPECT_TRUE(view->Get("r", TheColumn())->value.view().ReadAll() == Noise(2 * kMaxInlineSize, 1));
}

TEST_F(EngineTest, TheTimeBeforeTheWindowAndTheFutureAreRefused) {
  table.SetRewind(1h);
  table.Set("r", "old");
  const PastTime then{store->Now()};
  table.Set("r", "new");
  store.Wait(59min);
  store->Compact(table.id());
  EXPECT_EQ(table.Get("r", then), "old");
  store.Wait(2min);
  EXPECT_THAT([&] { return table.Get("r", then); }, FailsWith(Fault::kOutOfRange));
  EXPECT_THAT([&] { return table.Get("r", PastTime{kEndOfTime}); }, FailsWith(Fault::kOutOfRange));
}

TEST_F(EngineTest, ASplitCopiesNoData) {
  for (int row = 0; row < 9; ++row) table.Set(std::to_string(row), "value");
  store->Flush(table.id());
  const std::vector<std::string> files = FilesHolding(store.disk(), "", ".cells");
  store->Split(table.id(), std::nullopt);
  EXPECT_THAT(store->Read(table.id())->Regions(), SizeIs(2));
  EXPECT_EQ(FilesHolding(store.disk(), "", ".cells"), files);
}

TEST_F(EngineTest, ExpiredCellsGiveTheirSpaceBackUnasked) {
  table.SetRewind(0s);
  Import({}, {{.value = {.tail = "imported marker"}, .ttl = 10s}}, 1000);
  TestTable other(store, "other", {.ttl = 10s, .compression = Compression::kNone});
  other.SetRewind(0s);
  other.Set("r", "written marker");
  store->Flush(other.id());
  ASSERT_THAT(FilesHolding(store.disk(), "marker", ".cells"), SizeIs(2));
  LetIdle();
  EXPECT_THAT(FilesHolding(store.disk(), "marker", ".cells"), IsEmpty());
}

TEST_F(EngineTest, ADroppedTableGoesWhenItsWindowHasPassed) {
  table.Set("r", "marker" + Noise(2 * kMaxInlineSize, 0));
  const PastTime before{store->Now()};
  store->DropTable(table.id());
  LetIdle();
  EXPECT_TRUE(table.Get("r", before));
  store.Wait(25h);
  LetIdle();
  store.Open();
  EXPECT_THAT(FilesHolding(store.disk(), "marker"), IsEmpty());
  EXPECT_THAT([&] { return store->Tables(kDefaultNamespace, before.time); }, FailsWith(Fault::kOutOfRange));
}

TEST(Packs, ThatAreMostlyGarbageAreVacated) {
  TestStore store({.background = false});
  TestTable table(store);
  table.SetRewind(0s);
  for (int row = 0; row < 10; ++row) table.Set(std::to_string(row), Noise(100'000, row));
  for (int row = 1; row < 10; ++row) table.Apply(std::to_string(row), {DeleteRow{}});
  store->Compact(table.id());
  EXPECT_THAT(FilesHolding(store.disk(), Noise(100, 5), ".pack"), IsEmpty());
  EXPECT_TRUE(table.Get("0") == Noise(100'000, 0));
}

TEST_F(EngineTest, AppendsCostLittleMoreThanTheirBytes) {
  std::string expected;
  for (int line = 0; line < 2000; ++line) {
    expected += Noise(500, line);
    table.Apply("r", {Put{.column = TheColumn(), .value = Value::Of(Noise(500, line)), .append = true}});
  }
  EXPECT_TRUE(table.Get("r") == expected);
  EXPECT_LT(BytesIn(".pack"), 5 * expected.size());
  EXPECT_LT(table.Versions("r").front().value.extents.size(), 40);
}

TEST_F(EngineTest, PurgeErasesDeletedAndSurplusValuesFromEveryFile) {
  const std::string padding = Noise(2 * kMaxInlineSize, 0);
  table.Set("dropped", "marker");
  store->DropTable(table.id());
  TestTable again(store, "t", {.versions = 1, .compression = Compression::kNone});
  again.Set("surplus", "marker");
  again.Apply("large", {Put{TheColumn(), {{store->WriteChunk(again.id(), "marker")}}}});
  again.Set("kept", padding);
  store->Split(again.id(), "m");
  again.Set("logged", "marker");
  again.Set("surplus", "new");
  for (const char* row : {"large", "logged"}) again.Apply(row, {DeleteRow{}});
  const PastTime before{store->Now()};
  store->Purge(again.id());
  EXPECT_THAT(FilesHolding(store.disk(), "marker"), IsEmpty());
  EXPECT_THAT(FilesHolding(*store.disk().AfterPowerCut(0), "marker"), IsEmpty());
  EXPECT_TRUE(again.Get("kept") == padding);
  EXPECT_THAT([&] { return again.Get("kept", before); }, FailsWith(Fault::kOutOfRange));
}

TEST_F(EngineTest, PurgeNamesTheSnapshotsThatHoldDeletedValues) {
  table.Set("r", "marker");
  store->CreateSnapshot(table.id(), "monday");
  store->Purge(table.id());
  table.Apply("r", {DeleteRow{}});
  EXPECT_THAT([&] { store->Purge(table.id()); }, FailsWith(Fault::kBusy, "monday"));
  EXPECT_EQ(table.Get("r", SnapshotName{"monday"}), "marker");
  store->RemoveSnapshot(table.id(), "monday");
  EXPECT_THAT(FilesHolding(store.disk(), "marker"), IsEmpty());
}

TEST_F(EngineTest, NamespacesHaveAPastAndKeepTheirTables) {
  const NamespaceId space = store->CreateNamespace("old", {.mode = 0750});
  store->MoveTable(table.id(), space, "moved", IfExists::kFail);
  const Timestamp before = store->Now();
  store->RenameNamespace(space, "new", IfExists::kFail);
  EXPECT_THAT([&] { store->RemoveNamespace(space); }, FailsWith(Fault::kNotEmpty));
  EXPECT_THAT([&] { store->RemoveNamespace(kDefaultNamespace); }, FailsWith(Fault::kNotPermitted));
  EXPECT_THAT([&] { store->CreateTable(kSystemNamespace, "t", {}); }, FailsWith(Fault::kReadOnly));
  store.Open();
  EXPECT_EQ(store->GetNamespace(space, before)->name, "old");
  EXPECT_EQ(store->GetNamespace(space, std::nullopt)->name, "new");
  EXPECT_EQ(store->GetNamespace(space, std::nullopt)->attributes.mode, 0750);
  EXPECT_EQ(store->FindTable(space, "moved", std::nullopt), table.id());
}

TEST_F(EngineTest, AnImportCountsItsRecordsAndStoresNothingUntilItCommits) {
  const auto import = store->BeginImport(table.id(), {});
  const ImportFamily family = import->UseFamily({"new"});
  for (int record = 0; record < 300; ++record) {
    import->BeginRecord(std::to_string(record % 100));
    import->Add({family, "q", {.tail = "value"}});
  }
  EXPECT_THAT(import->Rehearse(), testing::FieldsAre(100, 300, 200));
  EXPECT_THAT(table.Rows(), IsEmpty());
  EXPECT_THAT(store->Read(table.id())->info().families, SizeIs(1));
}

TEST_F(EngineTest, TheRawScanShowsPutsAndTombstonesWithHistory) {
  table.Set("r", "a");
  table.Apply("r", {DeleteColumn{TheColumn()}});
  store->Compact(table.id());
  std::vector<EntryType> types;
  for (const auto scanner = store->Read(table.id())->ScanRaw({}); const RawCell* cell = scanner->Next();) {
    types.push_back(cell->type);
  }
  EXPECT_THAT(types, ElementsAre(EntryType::kDeleteColumn, EntryType::kPut));
}

TEST_F(EngineTest, MetaHasARowForEachRegion) {
  store->Split(table.id(), "m");
  const auto scanner = store->Read(kMetaTable)->Scan({});
  EXPECT_THAT(scanner->NextRow(), testing::Optional(testing::StartsWith("default:t,,")));
  EXPECT_THAT(scanner->NextRow(), testing::Optional(testing::StartsWith("default:t,m,")));
  EXPECT_EQ(scanner->NextRow(), std::nullopt);
}

TEST_F(EngineTest, KeysAtTheLimitSurviveFlushAndSplit) {
  std::vector<std::string> rows;
  for (char last = 'a'; last < 'k'; ++last) {
    rows.push_back(std::string(kMaxKeySize - 1, 'r') + last);
    table.Apply(rows.back(), {Put{{"f", rows.back()}}});
  }
  LetIdle();
  store.Open();
  EXPECT_TRUE(table.Rows() == rows);
  EXPECT_THAT([&] { table.Set(rows.back() + 'x', ""); }, FailsWith(Fault::kNameTooLong));
}

TEST_F(EngineTest, TheLastTimestampAndTheLongestTtlOverflowNothing) {
  table.Apply("r", {Put{.column = TheColumn(), .timestamp = kEndOfTime, .ttl = Duration::max()}});
  table.Set("r", "written");
  Import({}, {{.value = {.tail = "imported"}, .ttl = Duration::max()}}, 1000);
  table.SetRewind(Duration::max());
  LetIdle();
  store.Open();
  EXPECT_EQ(table.Get("r"), "imported");
}

TEST_F(EngineTest, AReadOnlyEngineChangesNothing) {
  table.Set("r", "logged");
  store.Kill();
  const auto disk = store.disk().Clone();
  TestStore reader({.read_only = true}, disk, store.time());
  EXPECT_EQ(TestTable(reader).Get("r"), "logged");
  EXPECT_THAT([&] { TestTable(reader).Set("r", ""); }, FailsWith(Fault::kReadOnly));
  reader.Close();
  EXPECT_TRUE(disk->Contents() == store.disk().Contents());
}

}  // namespace
}  // namespace cellfs
