// Which versions live: the outcomes that HBase pins, and those that the engine once got wrong.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "tests/store/test_store.h"

namespace cellfs {
namespace {

using Steps = std::vector<std::string>;

// Steps on one row, and the versions that each column has afterwards. A step is one of:
//
//   put QUALIFIER TIME VALUE [TTL]    del QUALIFIER TIME    delcol QUALIFIER TIME    wait SECONDS
//   delfam TIME    delfv TIME    delrow TIME    versions COUNT    ttl SECONDS
//
// Times are seconds from `origin`, and versions are given by their values.
struct Case {
  std::string name;
  FamilySettings settings;
  Steps steps;
  std::map<std::string, std::string> expected;
  Timestamp origin = 0;
  Timestamp read_until = kEndOfTime;
};

void PrintTo(const Case& it, std::ostream* out) { *out << it.name; }

Steps Puts(const std::string& qualifier, int first, int last) {
  Steps steps;
  for (int time = first; time <= last; ++time) steps.push_back(fmt::format("put {} {} {}", qualifier, time, time));
  return steps;
}

Steps operator+(Steps left, const Steps& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::vector<Case> Cases() {
  constexpr Duration kTtl(100 * kSecond);
  constexpr Timestamp kLongAgo = kStartOfTests - 1000 * kSecond;
  return {
      {"DeleteFamilyVersion", {5}, Puts("q", 1, 5) + Steps{"delfv 2", "delfv 4"}, {{"q", "5 3 1"}}},
      {"MixedDeletes",
       {5},
       Puts("q0", 1, 5) + Puts("q1", 1, 5) + Puts("q2", 1, 5) + Puts("q3", 1, 5) + Puts("q4", 1, 5) +
           Steps{"delfam 2", "delfv 4", "delcol q0 3", "delcol q2 5", "del q4 5"},
       {{"q0", "5"}, {"q1", "5 3"}, {"q3", "5 3"}, {"q4", "3"}}},
      {"APutReplacesItsTimestamp", {10}, Puts("q", 1, 3) + Steps{"put q 1 one", "put q 2 two"}, {{"q", "3 two one"}}},
      {"ATombstoneHidesNoLaterPut", {3}, Puts("q", 1, 4) + Steps{"delcol q 1000", "put q 0 0"}, {{"q", "0"}}},
      {"ADeleteUncoversNoSurplusVersion", {3}, Puts("q", 1, 4) + Steps{"del q 3"}, {{"q", "4 2"}}},
      {"ADeleteBeforeItsPut", {3}, Puts("q", 1, 2) + Steps{"del q 3"} + Puts("q", 3, 4), {{"q", "4 3 2"}}},
      {"ARepeatedTimestampCountsOnce", {3}, Puts("q", 1, 3) + Puts("q", 3, 3) + Puts("q", 3, 4), {{"q", "4 3 2"}}},
      {"ATimeRangeUncoversNoSurplusVersion", {3}, Puts("q", 1, 8), {}, 0, 5 * kSecond - 1},
      {"MinVersionsOutliveTheTtl", {1000, 2, kTtl}, Puts("q", 0, 3), {{"q", "3 2"}}, kLongAgo},
      {"MinVersionsCanBeDeleted", {1000, 3, kTtl}, Puts("q", 1, 3) + Steps{"delrow 2"}, {{"q", "3"}}, kLongAgo},

      {"RaisingTheLimitRevivesNothing", {2}, Puts("q", 1, 4) + Steps{"versions 9", "put q 5 5"}, {{"q", "5 4 3"}}},
      {"RaisingTheTtlRevivesNothing",
       {3, 0, kTtl},
       {"put q 0 old", "put q 90 young", "wait 150", "ttl 9999"},
       {{"q", "young"}},
       kStartOfTests},
      {"AnExpiredVersionUncoversNoOlderOne", {3}, {"put q 0 a", "put q 1 b 100", "wait 200"}, {}, kStartOfTests},
      {"AReplacedVersionStillCoveredOneThatExpired",
       {3},
       {"put q 0 a", "put q 1 b 100", "put q 2 c", "wait 200", "put q 2 d", "put q 2 e"},
       {{"q", "e a"}},
       kStartOfTests},
  };
}

void Take(const std::string& step, Timestamp origin, TestStore& store, TestTable& table) {
  std::istringstream words(step);
  const auto word = [&] { return *std::istream_iterator<std::string>(words); };
  const auto span = [&] { return Duration(std::stoll(word()) * kSecond); };
  const auto time = [&] { return origin + span().count(); };
  const std::string verb = word();
  if (verb == "put") {
    Put put{.column = {"f", word()}};
    put.timestamp = time();
    put.value = Value::Of(word());
    if (!words.eof()) put.ttl = span();
    table.Apply("r", {put});
  }
  if (verb == "del") table.Apply("r", {DeleteVersion{{"f", word()}, time()}});
  if (verb == "delcol") table.Apply("r", {DeleteColumn{{"f", word()}, time()}});
  if (verb == "delfam") table.Apply("r", {DeleteFamily{"f", time()}});
  if (verb == "delfv") table.Apply("r", {DeleteFamilyVersion{"f", time()}});
  if (verb == "delrow") table.Apply("r", {DeleteRow{time()}});
  if (verb == "wait") store.Wait(span());
  if (verb == "versions") store->AlterFamily(table.id(), "f", [&](auto& it) { it.versions = std::stoul(word()); });
  if (verb == "ttl") store->AlterFamily(table.id(), "f", [&](auto& it) { it.ttl = span(); });
}

enum class Upheaval : uint8_t { kNone, kFlush, kCompact, kSplit, kKill, kRestart };
constexpr int kUpheavals = 6;

// `after` says what follows the step of each number.
std::map<std::string, std::string> Outcome(const Case& it, const std::function<Upheaval(size_t)>& after) {
  TestStore store;
  TestTable table(store, "t", it.settings);
  table.Set("a neighbour", "x");
  for (size_t index = 0; index < it.steps.size(); ++index) {
    Take(it.steps[index], it.origin, store, table);
    const Upheaval upheaval = after(index);
    if (upheaval == Upheaval::kFlush) store->Flush(table.id());
    if (upheaval == Upheaval::kCompact) store->Compact(table.id());
    if (upheaval == Upheaval::kSplit) store->Split(table.id(), fmt::format("b{:02}", index));
    if (upheaval == Upheaval::kRestart) store.Close();
    if (upheaval >= Upheaval::kKill) store.Open();
  }
  std::map<std::string, std::string> found;
  const auto scanner = store->Read(table.id())->Scan({.start = "r", .times = {0, it.read_until}, .all_versions = true});
  for (scanner->NextRow(); const ScannedCell* cell = scanner->NextCell();) {
    std::string& values = found[std::string(cell->qualifier)];
    values += (values.empty() ? "" : " ") + cell->value.ReadAll();
  }
  for (const auto& [qualifier, values] : found) {
    EXPECT_EQ(store->Read(table.id())->Get("r", {"f", qualifier})->value.tail, values.substr(0, values.find(' ')));
  }
  return found;
}

class Versions : public testing::TestWithParam<Case> {};

TEST_P(Versions, HoldWithAnUpheavalAfterAnyStep) {
  for (int kind = 0; kind < kUpheavals; ++kind) {
    const auto upheaval = static_cast<Upheaval>(kind);
    EXPECT_EQ(Outcome(GetParam(), [&](size_t) { return upheaval; }), GetParam().expected) << "upheaval " << kind;
    for (size_t step = 0; step < GetParam().steps.size(); ++step) {
      EXPECT_EQ(Outcome(GetParam(), [&](size_t index) { return index == step ? upheaval : Upheaval::kNone; }),
                GetParam().expected)
          << "upheaval " << kind << " after step " << step;
    }
  }
}

TEST_P(Versions, HoldWithRandomUpheavals) {
  for (uint64_t seed = 0; seed < Scaled(100); ++seed) {
    std::mt19937_64 random(seed);
    const auto any = [&](size_t) { return static_cast<Upheaval>(random() % 2 == 0 ? 0 : random() % kUpheavals); };
    ASSERT_EQ(Outcome(GetParam(), any), GetParam().expected) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Case, Versions, testing::ValuesIn(Cases()), testing::PrintToStringParamName());

}  // namespace
}  // namespace cellfs
