// Imports that are large enough to be sorted, spilled and compressed on several threads.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "tests/store/test_store.h"

namespace cellfs {
namespace {

struct Input {
  const char* name;
  uint64_t buffer_bytes;
  const char* key_prefix;
  unsigned rows;
  unsigned qualifiers;
};

// By row, family and qualifier: the values from the newest down.
using Cells = std::map<std::tuple<std::string, std::string, std::string>, std::vector<std::string>>;

Cells AllCells(const TableView& view) {
  Cells cells;
  const auto scanner = view.Scan({.all_versions = true});
  while (const auto row = scanner->NextRow()) {
    while (const ScannedCell* cell = scanner->NextCell()) {
      cells[{std::string(*row), std::string(cell->family), std::string(cell->qualifier)}].push_back(
          cell->value.ReadAll());
    }
  }
  return cells;
}

class LargeImportConcurrency : public testing::TestWithParam<Input> {};

TEST_P(LargeImportConcurrency, KeepsTheLastVersionsOfEveryCellInOrder) {
  const Input& input = GetParam();
  TestStore store({.import_buffer_bytes = input.buffer_bytes});
  const TestTable table(store);
  const auto import = store->BeginImport(table.id(), {});
  const std::array<std::string, 2> families{"g", "f"};
  const Attributes unusual{.mode = 0600};
  std::mt19937 random(1);
  Cells expected;
  for (int record = 0; record < 40'000; ++record) {
    const std::string row = fmt::format("{}{}", input.key_prefix, random() % input.rows);
    import->BeginRecord(row);
    for (auto cells = 1 + (random() % 3); cells > 0; --cells) {
      const std::string& family = families.at(random() % 2);
      const std::string qualifier(fmt::format("q{}", random() % input.qualifiers));
      const std::string value = fmt::format("the value of record {}, cell {}", record, cells);
      ImportedCell cell{import->UseFamily({family}), qualifier, {.tail = value}};
      // Each is kept in another form than the usual cells of its column.
      if (random() % 16 == 0) cell.ttl = std::chrono::hours(1);
      if (random() % 16 == 0) cell.attributes = &unusual;
      import->Add(cell);
      std::vector<std::string>& versions = expected[{row, family, qualifier}];
      versions.insert(versions.begin(), value);
      versions.resize(std::min<size_t>(versions.size(), FamilySettings().versions));
    }
  }
  import->Commit();
  EXPECT_TRUE(AllCells(*store->Read(table.id())) == expected);
}

INSTANTIATE_TEST_SUITE_P(, LargeImportConcurrency,
                         testing::Values(Input{"InMemory", 64 << 20, "", 30'000, 3},
                                         Input{"Spilled", 1 << 20, "", 30'000, 3},
                                         Input{"KeysThatBeginAlike", 64 << 20, "a long common prefix ", 30'000, 3},
                                         Input{"OneRowOfManyColumns", 64 << 20, "", 1, 20'000},
                                         Input{"FewRowsSpilled", 1 << 20, "row", 20, 2'000}),
                         [](const auto& it) { return it.param.name; });

TEST(LargeImport, KeepsTheModeOfACellThatWasReplacedWhileItsFilesWereWritten) {
  TestStore store({.logged_import_bytes = 0, .background = false});
  TestTable table(store);
  table.Set("r", "public");
  const auto import = store->BeginImport(table.id(), {});
  import->BeginRecord("r");
  import->Add({import->UseFamily({"f"}), "q", {.tail = "imported"}});
  bool replaced = false;
  store.disk().Watch([&](SimulatedDisk::Call call, const std::string& name) {
    if (call == SimulatedDisk::Call::kCreate && name.ends_with(".cells") && !std::exchange(replaced, true)) {
      table.Apply("r", {Put{.column = TheColumn(), .attributes = {.mode = 0600}, .replace_attributes = true}});
    }
    return true;
  });
  import->Commit();
  store.disk().Watch({});
  const Version newest = table.Versions("r").at(0);
  EXPECT_EQ(newest.value.tail, "imported");
  EXPECT_EQ(newest.attributes.mode, 0600);
}

}  // namespace
}  // namespace cellfs
