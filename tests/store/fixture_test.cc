// A store that the first version of the format wrote. Every later build must read it so.
#include <gmock/gmock.h>

#include "store/io/local_disk.h"
#include "store/tools/check.h"
#include "tests/store/test_store.h"

namespace cellfs {
namespace {

using testing::ElementsAre;
using testing::Field;

std::shared_ptr<SimulatedDisk> LoadFixture() {
  const auto fixture = OpenLocalDisk(CELLFS_STORE_TESTS "/fixture-v1");
  auto disk = std::make_shared<SimulatedDisk>();
  for (const DiskEntry& file : fixture->List()) disk->Overwrite(file.name, fixture->ReadAll(file));
  return disk;
}

auto Holds(const std::string& value) { return Field(&Version::value, Field(&Value::tail, value)); }

void ExpectUsers(const TestStore& store) {
  const TestTable users(store, "users");
  const auto view = store->Read(users.id());
  EXPECT_THAT(view->info().families, ElementsAre(Family{"f", {.versions = 4, .compression = Compression::kNone}},
                                                 Family{"z", {5, 1, Duration(1000 * kSecond)}}));
  EXPECT_THAT(view->Regions(), ElementsAre(Field(&RegionInfo::stop, "c"), Field(&RegionInfo::start, "c")));
  EXPECT_THAT(users.Rows(), ElementsAre("alice", "carol", "large", "logged"));
  EXPECT_THAT(users.Versions("alice"), ElementsAre(Holds("Lima"), Holds("Tokyo")));
  EXPECT_TRUE(view->GetDirectory("bob", "f"));
  EXPECT_EQ(view->GetDirectory("carol", std::nullopt).value().attributes.mode, 0700);
  const Version dated = users.Versions("carol", "dated").at(0);
  EXPECT_EQ(dated.timestamp, 42);
  EXPECT_EQ(dated.ttl, Duration::max());
  EXPECT_EQ(dated.attributes, (Attributes{0640, 1000, 100, -5, 77}));
  EXPECT_TRUE(users.Get("large") == std::string(1 << 20, '\0') + std::string(33'000, 'L'));
  EXPECT_EQ(users.Get("logged"), "in a pack and a tail");
  for (const Moment& moment : {Moment(SnapshotName{"early"}), Moment(PastTime{kStartOfTests + 5 * kSecond})}) {
    EXPECT_EQ(users.Get("alice", moment), "Paris");
    EXPECT_EQ(users.Get("bob", moment), "deleted");
  }
}

void ExpectNumbers(const TestStore& store) {
  const NamespaceInfo space = store->Namespaces(std::nullopt).at(2);
  EXPECT_EQ(space.name, "space");
  EXPECT_EQ(space.attributes.mode, 0750);
  const auto view = store->Read(store->FindTable(space.id, "numbers", std::nullopt).value());
  EXPECT_EQ(view->info().attributes.uid, 1000);
  for (int number = 100; number < 200; ++number) {
    EXPECT_THAT(view->Versions(std::to_string(number), TheColumn()),
                ElementsAre(Holds(std::string(40, '.') + std::to_string(number * number))));
  }
}

TEST(FixtureV1, PassesTheCheck) {
  EXPECT_EQ(CheckStore(Inspection(LoadFixture()), [](std::string_view fault) { ADD_FAILURE() << fault; }).tables, 2);
}

TEST(FixtureV1, ReadsAsItWasWrittenAlsoAfterThisBuildHasRewrittenIt) {
  TestStore store(TinyOptions(), LoadFixture(), kStartOfTests + 100 * kSecond);
  for (int round = 0; round < 2; ++round) {
    ExpectUsers(store);
    ExpectNumbers(store);
    store->Compact(TestTable(store, "users").id());
    store.Close();
    store.Open();
  }
}

}  // namespace
}  // namespace cellfs
