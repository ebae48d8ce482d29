#include "fs/nodes/scope.h"

#include <algorithm>
#include <ranges>

#include "fs/nodes/limit_reach.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

// The key of a bound, which may be empty.
std::string BoundOf(std::string_view name, const Scope& scope, Database& database) {
  if (name.empty()) return "";
  auto key = RowOfName(name, [&] { return scope.Open(database); });
  if (!key) throw Error(Fault::kNotFound, "no row has the shortened name {}", Quoted(name));
  return std::move(*key);
}

std::vector<ColumnFilter> ParseColumns(std::string_view list, const TableInfo& table) {
  std::vector<ColumnFilter> filters;
  for (const auto part : std::views::split(list, ',')) {
    const std::string_view column(part.begin(), part.end());
    const size_t colon = column.find(':');
    ColumnFilter& filter = filters.emplace_back(ColumnFilter{SchemaKeyOfName(column.substr(0, colon))});
    if (!table.families_hidden && !table.FindFamily(filter.family)) {
      throw Error(Fault::kNotFound, "the table has no family {}", Quoted(filter.family))
          .WithRemedy("list families as FAMILY and columns as FAMILY:QUALIFIER, with commas between");
    }
    if (colon == std::string_view::npos) continue;
    const std::string_view name = column.substr(colon + 1);
    auto key = name.empty() ? std::string() : KeyOfName(name, KeyKind::kQualifier);
    if (!std::holds_alternative<std::string>(key)) throw Error(Fault::kInvalid, "a shortened name selects no column");
    filter.qualifier = std::get<std::string>(std::move(key));
  }
  if (filters.empty()) throw Error(Fault::kInvalid, "no column is named").WithRemedy("write @columns=F,F:Q");
  return filters;
}

}  // namespace

std::optional<std::string> RowOfName(std::string_view name,
                                     const std::function<std::shared_ptr<const TableView>()>& view) {
  auto key = KeyOfName(name, KeyKind::kRow);
  if (auto* whole = std::get_if<std::string>(&key)) return std::move(*whole);
  ScanSpec spec{.empty_rows = true, .detail = ScanDetail::kRowKeys};
  spec.KeepPrefix(std::get<ShortName>(key).prefix);
  const auto scanner = view()->Scan(spec);
  while (const auto row = scanner->NextRow()) {
    if (NameOfKey(*row, KeyKind::kRow) == name) return std::string(*row);
  }
  return std::nullopt;
}

std::optional<std::string> QualifierOfName(std::string_view name, std::string_view row, std::string_view family,
                                           const std::function<std::shared_ptr<const TableView>()>& view) {
  auto key = KeyOfName(name, KeyKind::kQualifier);
  if (auto* whole = std::get_if<std::string>(&key)) return std::move(*whole);
  ScanSpec spec = ScanSpec::OfRow(row);
  spec.columns = {{std::string(family)}};
  spec.detail = ScanDetail::kCellKeys;
  spec.first_qualifier = std::get<ShortName>(key).prefix;
  const auto scanner = view()->Scan(spec);
  scanner->NextRow();
  for (const auto* cell = scanner->NextCell(); cell && cell->qualifier.starts_with(spec.first_qualifier);
       cell = scanner->NextCell()) {
    if (NameOfKey(cell->qualifier, KeyKind::kQualifier) == name) return std::string(cell->qualifier);
  }
  return std::nullopt;
}

std::string SchemaKeyOfName(std::string_view name) {
  auto key = KeyOfName(name, KeyKind::kRow);
  if (auto* whole = std::get_if<std::string>(&key)) return std::move(*whole);
  throw Error(Fault::kInvalid, "{} has the form that is reserved for shortened keys", Quoted(name));
}

std::optional<Scope> Scope::Narrowed(Database& database, std::string_view name) const {
  const size_t equals = name.find('=');
  const std::string_view word = name.substr(0, equals == std::string_view::npos ? equals : equals + 1);
  const std::string_view argument = name.substr(word.size());
  const Duration unit = database.traits().timestamp_unit;
  Scope narrowed = *this;
  narrowed.reach = std::make_shared<LimitReach>();
  const auto set = [&](auto& member, auto value) {
    if (member) throw Error(Fault::kInvalid, "{} is in the path twice", word).WithRemedy("use each selection once");
    member = std::move(value);
    return narrowed;
  };
  if (word == "@prefix=") return set(narrowed.prefix, BoundOf(argument, *this, database));
  if (word == "@start=") return set(narrowed.start, BoundOf(argument, *this, database));
  if (word == "@stop=") return set(narrowed.stop, BoundOf(argument, *this, database));
  if (word == "@reverse") return set(narrowed.reverse, true);
  if (word == "@limit=") return set(narrowed.limit, ParseCount(argument));
  if (word == "@columns=") return set(narrowed.columns, ParseColumns(argument, Open(database)->info()));
  if (word == "@since=") return set(narrowed.since, ParseTime(argument, unit));
  if (word == "@before=") return set(narrowed.before, ParseTime(argument, unit));
  if (word == "@sized") return set(narrowed.sized, true);
  if (word != "@at=") return std::nullopt;
  if (snapshot || system) throw Error(Fault::kInvalid, "this table has no past");
  return set(narrowed.at, ParseTime(argument, unit));
}

std::shared_ptr<const TableView> Scope::Open(Database& database) const {
  if (snapshot) return database.Read(table, SnapshotName{*snapshot});
  if (at) return database.Read(table, PastTime{at->Resolve(database.Now())});
  return database.Read(table);
}

ScanSpec Scope::Spec(Database& database) const {
  ScanSpec spec{.start = start.value_or(""), .stop = stop, .reverse = reverse, .limit = limit};
  if (prefix) spec.KeepPrefix(*prefix);
  if (columns) spec.columns = *columns;
  if (since) spec.times.since = since->Resolve(database.Now());
  if (before) spec.times.until = before->Resolve(database.Now()) - 1;
  spec.empty_rows = !IsSelection();
  return spec;
}

std::optional<ScanSpec> Scope::RowSpec(Database& database, std::string_view row,
                                       std::optional<std::string_view> family) const {
  ScanSpec spec = ScanSpec::OfRow(row);
  spec.times = Spec(database).times;
  if (columns) spec.columns = *columns;
  if (!family) return spec;
  if (!columns) spec.columns = {{std::string(*family)}};
  std::erase_if(spec.columns, [&](const ColumnFilter& filter) { return filter.family != *family; });
  return spec.columns.empty() ? std::nullopt : std::optional(std::move(spec));
}

std::optional<Directory> Scope::GetDirectory(Database& database, const TableView& view, std::string_view row,
                                             std::optional<std::string_view> family) const {
  if (IsSelection()) {
    ScanSpec all = Spec(database);
    auto own = RowSpec(database, row, family);
    if (row < all.start || (all.stop && row >= *all.stop) || !own) return std::nullopt;
    all.detail = own->detail = ScanDetail::kRowKeys;
    if (!view.Scan(*own)->NextRow()) return std::nullopt;
    if (limit && !family && !reach->Includes(view, database.traits().shared, all, row)) return std::nullopt;
  }
  return view.GetDirectory(row, family);
}

std::optional<Version> Scope::Newest(Database& database, const TableView& view, std::string_view row,
                                     const Column& column) const {
  if (!since && !before) return Selects(column) ? view.Get(row, column) : std::nullopt;
  std::vector<Version> versions = Versions(database, view, row, column);
  return versions.empty() ? std::nullopt : std::optional(std::move(versions.front()));
}

std::vector<Version> Scope::Versions(Database& database, const TableView& view, std::string_view row,
                                     const Column& column) const {
  if (!Selects(column)) return {};
  std::vector<Version> versions = view.Versions(row, column);
  // Each has the permissions that the cell has now.
  for (Version& version : versions) {
    const auto mtime = std::exchange(version.attributes, Attributes(versions.front().attributes)).mtime_ns;
    version.attributes.mtime_ns = mtime;
  }
  const TimeRange times = Spec(database).times;
  std::erase_if(versions, [&](const Version& version) { return !times.Contains(version.timestamp); });
  return versions;
}

bool Scope::Selects(const Column& column) const {
  return !columns || std::ranges::any_of(*columns, [&](const ColumnFilter& filter) {
    return filter.family == column.family && (!filter.qualifier || *filter.qualifier == column.qualifier);
  });
}

}  // namespace cellfs
