#include "tests/store/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "store/model/error.h"
#include "tests/store/test_store.h"

namespace cellfs {
namespace {

// A version, or with no family the key of the row that begins.
struct Line {
  Column column;
  Timestamp timestamp = 0;
  std::optional<Duration> ttl;
  Attributes attributes;
  std::string value;

  static Line Of(std::string_view row) { return {.value = std::string(row)}; }
  static Line Of(const Column& column, const VersionInfo& version, ValueView value) {
    return {column, version.timestamp, version.ttl, version.attributes, value.ReadAll()};
  }
  bool operator==(const Line&) const = default;

  [[nodiscard]] std::string ToString() const {
    if (column.family.empty()) return Quoted(value) + '\n';
    return fmt::format("  {}:{} @{} ttl {} mode {:o} mtime {} {} bytes {}\n", column.family, column.qualifier,
                       timestamp, ttl.value_or(Duration(0)).count(), attributes.mode.value_or(0),
                       attributes.mtime_ns.value_or(0), value.size(), Quoted(value.substr(0, 8)));
  }
};
using Lines = std::vector<Line>;

// From the newest down.
void AddLines(const Column& column, const reference::Versions& versions, const ScanSpec& spec, Lines& lines) {
  for (const auto& [timestamp, cell] : std::views::reverse(versions)) {
    if (!spec.times.Contains(timestamp)) continue;
    lines.push_back({column, timestamp, cell.ttl, cell.attributes, *cell.value});
    if (!spec.all_versions) break;
  }
}

std::string Difference(std::string_view subject, const Lines& actual, const Lines& expected) {
  if (actual == expected) return "";
  const auto first = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  const auto around = [first](const Lines& lines) {
    const auto shown = std::span(lines).subspan(std::max<ptrdiff_t>(first - 4, 0));
    std::string text;
    for (const Line& line : shown.first(std::min<size_t>(shown.size(), 9))) text += line.ToString();
    return text;
  };
  return fmt::format("{} gives\n{}where the model has\n{}", subject, around(actual), around(expected));
}

void AdoptTimestamps(const std::vector<Version>& actual, reference::Versions& versions) {
  if (actual.size() != versions.size()) return;
  reference::Versions adopted;
  auto version = actual.rbegin();
  for (auto [timestamp, cell] : versions) {
    const bool near = std::exchange(cell.estimated, false) && version->timestamp / kSecond == timestamp / kSecond;
    // A move works out what is left of a TTL by the clock.
    if (near && cell.ttl && version->ttl && abs(*cell.ttl - *version->ttl) < Duration(kSecond / 8)) {
      cell.ttl = version->ttl;
    }
    adopted[near ? version->timestamp : timestamp] = cell;
    ++version;
  }
  versions = std::move(adopted);
}

template <typename AnyFolder>
std::string CompareFolder(const std::optional<Directory>& actual, AnyFolder& folder) {
  if (folder.empty() && std::exchange(folder.pin_is_open, false)) folder.pinned = actual.has_value();
  if (actual.has_value() != folder.exists()) return actual ? "exists" : "does not exist";
  if (!actual || folder.mode_is_open || actual->attributes.mode == folder.mode) return "";
  return fmt::format("has the mode {:o}, not {:o}", actual->attributes.mode.value_or(0), folder.mode.value_or(0));
}

std::string CompareRow(const TableView& view, const std::string& key, reference::Row& row) {
  for (auto& [family, folder] : row.families) {
    for (auto& [qualifier, versions] : folder.columns) {
      if (std::ranges::any_of(versions, [](const auto& version) { return version.second.estimated; })) {
        AdoptTimestamps(view.Versions(key, {family, qualifier}), versions);
      }
    }
    const std::string fault = CompareFolder(view.GetDirectory(key, family), folder);
    if (!fault.empty()) return fmt::format("the directory {}/{} {}\n", Quoted(key), family, fault);
  }
  const std::string fault = CompareFolder(view.GetDirectory(key, std::nullopt), row);
  return fault.empty() ? "" : fmt::format("the directory {} {}\n", Quoted(key), fault);
}

bool Selects(const ScanSpec& spec, const std::string& family, const std::optional<std::string>& qualifier) {
  return spec.columns.empty() || std::ranges::any_of(spec.columns, [&](const ColumnFilter& filter) {
           return filter.family == family && (!filter.qualifier || !qualifier || filter.qualifier == qualifier);
         });
}

// None if the scan leaves the row out.
Lines ExpectedRow(const std::string& key, const reference::Row& row, const ScanSpec& spec) {
  if (key < spec.start || (spec.stop && key >= *spec.stop)) return {};
  Lines lines{Line::Of(key)};
  bool pinned = row.pinned && spec.columns.empty();
  for (const auto& [family, folder] : row.families) {
    pinned |= folder.pinned && Selects(spec, family, std::nullopt);
    for (const auto& [qualifier, versions] : folder.columns) {
      if (qualifier >= spec.first_qualifier && Selects(spec, family, qualifier)) {
        AddLines({family, qualifier}, versions, spec, lines);
      }
    }
  }
  return lines.size() > 1 || (pinned && spec.empty_rows) ? lines : Lines();
}

}  // namespace

std::string CompareTable(const TableView& view, reference::Table& table) {
  std::map<std::string, FamilySettings> families;
  for (const Family& family : view.info().families) families[family.name] = family.settings;
  const TableSettings& settings = view.info().settings;
  if (families != table.families || settings.rewind != table.settings.rewind ||
      settings.open_families != table.settings.open_families) {
    return "the schema differs\n";
  }
  std::string directories;
  for (auto& [key, row] : table.rows) directories += CompareRow(view, key, row);
  return directories + CompareScan(view, table, {.all_versions = true, .empty_rows = true});
}

std::string CompareWorld(Database& database, reference::World& world, bool with_snapshots) {
  const std::vector<TableInfo> tables = database.Tables(kDefaultNamespace, std::nullopt);
  if (!std::ranges::equal(tables, std::views::keys(world), {}, &TableInfo::name)) return "the tables differ\n";
  for (const TableInfo& info : tables) {
    reference::Table& table = world.at(info.name);
    if (!std::ranges::equal(database.Snapshots(info.id), std::views::keys(table.snapshots), {}, &SnapshotInfo::name)) {
      return "the snapshots differ\n";
    }
    std::string difference = CompareTable(*database.Read(info.id), table);
    for (const auto& [name, snapshot] : table.snapshots) {
      if (!with_snapshots) break;
      reference::Table frozen = *snapshot;
      const std::string in_snapshot = CompareTable(*database.Read(info.id, SnapshotName{name}), frozen);
      if (!in_snapshot.empty()) difference += fmt::format("snapshot {}: {}", name, in_snapshot);
    }
    if (!difference.empty()) return fmt::format("table {}: {}", info.name, difference);
  }
  return "";
}

std::string CompareScan(const TableView& view, const reference::Table& table, const ScanSpec& spec) {
  std::vector<Lines> rows;
  for (const auto& [key, row] : table.rows) {
    if (Lines lines = ExpectedRow(key, row, spec); !lines.empty()) rows.push_back(std::move(lines));
  }
  if (spec.reverse) std::ranges::reverse(rows);
  rows.resize(std::min<uint64_t>(rows.size(), spec.limit.value_or(rows.size())));
  Lines expected;
  Lines expected_keys;
  for (const Lines& lines : rows) {
    expected.insert(expected.end(), lines.begin(), lines.end());
    expected_keys.push_back(lines.front());
  }

  Lines actual;
  std::set<Column> columns;
  for (const auto scanner = view.Scan(spec); const auto row = scanner->NextRow();) {
    actual.push_back(Line::Of(*row));
    while (const ScannedCell* cell = scanner->NextCell()) {
      const Column column{std::string(cell->family), std::string(cell->qualifier)};
      actual.push_back(Line::Of(column, *cell, cell->value));
      columns.insert(column);
    }
  }
  Lines keys;
  for (const auto scanner = view.Scan(spec); const auto row = scanner->NextRow();) keys.push_back(Line::Of(*row));
  if (!std::ranges::equal(view.Columns(spec, SIZE_MAX), columns)) return "the columns differ from those of the scan\n";
  return Difference("a scan", actual, expected) + Difference("a scan of keys", keys, expected_keys);
}

std::string CompareCell(const TableView& view, const reference::Table& table, const std::string& row,
                        const Column& column) {
  Lines expected;
  if (table.rows.contains(row) && table.rows.at(row).families.contains(column.family)) {
    const auto& columns = table.rows.at(row).families.at(column.family).columns;
    if (const auto found = columns.find(column.qualifier); found != columns.end()) {
      AddLines(column, found->second, {}, expected);
      AddLines(column, found->second, {.all_versions = true}, expected);
    }
  }
  Lines actual;
  if (const auto newest = view.Get(row, column)) actual.push_back(Line::Of(column, *newest, newest->value.view()));
  for (const Version& version : view.Versions(row, column))
    actual.push_back(Line::Of(column, version, version.value.view()));
  return Difference("Get and Versions of " + Quoted(row), actual, expected);
}

}  // namespace cellfs
