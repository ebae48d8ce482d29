// usage: hbase_histories MASTERS TABLE DIRECTORY SEEDS
// Applies one random history a seed to a row of HBase and of a new embedded store, and compares what they show.
// The table's families must have NEW_VERSION_BEHAVIOR.

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>

#include "cluster/hbase/hbase.h"
#include "store/engine/engine.h"
#include "store/io/local_disk.h"

namespace cellfs {
namespace {

constexpr int kSteps = 24;
constexpr Timestamp kTick = 1000;

using Random = std::mt19937;

std::string RowOf(uint64_t seed) { return fmt::format("{:04}", seed); }

// No empty qualifier: with NEW_VERSION_BEHAVIOR, HBase 2.6 fails on some of their tombstones.
Column AnyColumn(Random& random, const std::vector<Family>& families) {
  return {families[random() % families.size()].name, std::string(1 + (random() % 2), 'q')};
}

Timestamp AnyTime(Random& random) { return static_cast<Timestamp>(1 + (random() % kSteps)) * kTick; }

// It puts each timestamp once. No DeleteFamilyVersion, after which HBase 2.6 can lose a version that nothing deleted:
// with three versions, put 9, delete the family's version 9, put 7, 10 and 16, and deletes up to 6 take 7 away.
std::vector<Operation> HistoryOf(uint32_t seed, const std::vector<Family>& families) {
  Random random(seed);
  std::vector<Timestamp> ticks(kSteps);
  std::iota(ticks.begin(), ticks.end(), 1);
  std::ranges::shuffle(ticks, random);
  // One family, so that its versions meet.
  const std::vector<Family> family{families[seed % families.size()]};
  std::vector<Operation> history(kSteps);
  std::ranges::transform(ticks, history.begin(), [&](Timestamp tick) -> Operation {
    const Column column = AnyColumn(random, family);
    switch (random() % 16) {
      case 0:
        return DeleteColumn{column, AnyTime(random)};
      case 1:
        return DeleteFamily{column.family, AnyTime(random)};
      case 2:
      case 3:
      case 4:
        return DeleteVersion{column, AnyTime(random)};
      default:
        return Put{column, Value::Of(fmt::format("{}.{}", seed, tick)), tick * kTick};
    }
  });
  return history;
}

ScanSpec AnyScan(Random& random, uint32_t seeds, const std::vector<Family>& families) {
  const auto sometimes = [&] { return random() % 3 == 0; };
  // Often where a region begins.
  const auto any_row = [&] {
    return RowOf(sometimes() ? seeds / 2 : random() % seeds) + std::string(sometimes(), '\0');
  };
  ScanSpec spec{.reverse = sometimes(), .all_versions = sometimes()};
  if (!sometimes()) spec.start = any_row();
  if (!sometimes()) spec.stop = any_row();
  if (sometimes()) spec.limit = random() % 20;
  if (sometimes()) spec.times.since = AnyTime(random) - static_cast<Timestamp>(random() % 2);
  if (sometimes()) spec.times.until = AnyTime(random) - static_cast<Timestamp>(random() % 2);
  while (sometimes()) {
    const Column column = AnyColumn(random, families);
    spec.columns.push_back({column.family, sometimes() ? std::nullopt : std::optional(column.qualifier)});
  }
  return spec;
}

struct Side {
  Database& database;
  TableId table;

  [[nodiscard]] std::vector<std::string> Show(const ScanSpec& spec) const {
    std::vector<std::string> lines;
    const auto scanner = database.Read(table)->Scan(spec);
    while (const auto row = scanner->NextRow()) {
      std::string& line = lines.emplace_back(*row);
      while (const ScannedCell* cell = spec.detail == ScanDetail::kRowKeys ? nullptr : scanner->NextCell()) {
        line += fmt::format(" {}:{}@{}={}", cell->family, cell->qualifier, cell->timestamp / kTick,
                            spec.detail == ScanDetail::kValues ? cell->value.tail : "");
      }
    }
    return lines;
  }
};

// Returns the rows that both show.
size_t Compare(const Side& ours, const Side& theirs, const ScanSpec& spec, std::string_view when) {
  std::vector<std::string> expected = ours.Show(spec);
  std::vector<std::string> found = theirs.Show(spec);
  if (expected == found) return found.size();
  expected.emplace_back("the end");
  found.emplace_back("the end");
  const auto [one, other] = std::ranges::mismatch(expected, found);
  throw Error(Fault::kIo, "{}, the engine has\n  {}\nand HBase has\n  {}", when, *one, *other);
}

void Run(const std::vector<std::string>& arguments) {
  const auto hbase = OpenHBase({.masters = Address::ParseList(arguments.at(1)), .user = "root"});
  const Side theirs{
      *hbase, hbase->FindTable(hbase->FindNamespace(kDefaultNamespaceName, {}).value(), arguments.at(2), {}).value()};
  std::filesystem::create_directory(arguments.at(3));
  const auto engine = Engine::Open(OpenLocalDisk(arguments.at(3)));
  const Side ours{*engine, engine->CreateTable(engine->FindNamespace(kDefaultNamespaceName, {}).value(), "t", {})};
  const std::vector<Family> families = hbase->Read(theirs.table)->info().families;
  for (const Family& family : families) engine->AddFamily(ours.table, family);

  const auto seeds = static_cast<uint32_t>(std::stoul(arguments.at(4)));
  hbase->Split(theirs.table, RowOf(seeds / 2));
  size_t rows = 0;
  for (int step = 0; step < kSteps; ++step) {
    for (uint32_t seed = 0; seed < seeds; ++seed) {
      const Mutation mutation{RowOf(seed), {}, {HistoryOf(seed, families).at(step)}, false};
      for (const Side& side : {ours, theirs}) side.database.Mutate(side.table, mutation);
    }
    if (step == kSteps / 3) hbase->Flush(theirs.table);
    if (step == 2 * kSteps / 3) hbase->Compact(theirs.table);
    rows += Compare(ours, theirs, {.all_versions = true}, fmt::format("after step {}", step));
  }
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    ScanSpec spec = AnyScan(random, seeds, families);
    spec.detail = static_cast<ScanDetail>(seed % 3);
    rows += Compare(ours, theirs, spec, fmt::format("in scan {}", seed));
  }
  if (rows < seeds) throw Error(Fault::kIo, "the histories left almost nothing to compare");
  fmt::print("{} histories and as many scans agree on {} rows\n", seeds, rows);
}

}  // namespace
}  // namespace cellfs

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only from printing the failure
  try {
    cellfs::Run({argv, argv + argc});
  } catch (const std::exception& failure) {
    fmt::print(stderr, "hbase_histories: {}\n", failure.what());
    return 1;
  }
}
