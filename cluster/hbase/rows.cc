#include "cluster/hbase/rows.h"

#include <algorithm>
#include <set>

#include "cluster/hbase/schema_changes.h"
#include "store/io/clock.h"

namespace cellfs::hbase {
namespace {

void Make(Table& table, const std::string& row, const std::optional<std::string>& family) {
  if (family) CheckFamilyName(*family);
  const std::optional<bool> has_cells = table.HasCells(row, family);
  if (has_cells == true || table.directories.Has(row, family)) throw Error(Fault::kExists, "the directory exists");
  if (!has_cells) DeclareFamily(table, {family.value()});
  table.directories.Add(row, family);
}

void Remove(Table& table, const std::string& row, const std::optional<std::string>& family) {
  if (table.HasCells(row, family) == true || (!family && !table.directories.FamiliesOf(row).empty())) {
    throw Error(Fault::kNotEmpty, "the directory is not empty");
  }
  if (!table.directories.Has(row, family)) throw Error(Fault::kNotFound, "the directory does not exist");
  table.directories.Remove(row, family);
}

template <typename T>
constexpr bool kWrites = std::is_same_v<T, Put> || std::is_same_v<T, Add>;

struct Families {
  std::set<std::string> written;
  std::set<std::string> deleted_from;

  explicit Families(const Mutation& mutation) {
    for (const Operation& operation : mutation.operations) std::visit([this](const auto& it) { Note(it); }, operation);
  }

  template <typename T>
  void Note(const T& operation) {
    if constexpr (kWrites<T>) {
      written.insert(operation.column.family);
    } else if constexpr (std::is_same_v<T, DeleteVersion> || std::is_same_v<T, DeleteColumn>) {
      deleted_from.insert(operation.column.family);
    } else if constexpr (std::is_same_v<T, DeleteFamily>) {
      deleted_from.insert(operation.family);
    } else if constexpr (std::is_same_v<T, DeleteRow> || std::is_same_v<T, DeleteFamilyVersion>) {
      throw NotInHBase("delete a whole row, or one timestamp of a whole family, in one operation");
    } else if constexpr (std::is_same_v<T, MakeDirectory> || std::is_same_v<T, RemoveDirectory>) {
      throw NotInHBase("change directories and cells in one mutation");
    }
  }
};

// Otherwise the directory would stay when others delete its cells.
void ForgetUnlessEmpty(Table& table, const std::string& row, std::span<const std::string> families, uint64_t turn) {
  for (const std::string& family : families) {
    const auto is_empty = [&] { return table.HasCells(row, family) == false; };
    if (!is_empty()) {
      table.directories.NoteCell(row, family);
      // A delete that began meanwhile may have relied on the note.
      if (table.deletes_begun == turn || !is_empty()) continue;
    }
    table.directories.Add(row, family);
  }
}

}  // namespace

MutationResult Mutate(Table& table, RowWriter& writer, const Mutation& mutation) {
  CheckRowKey(mutation.row);
  if (mutation.operations.size() == 1 && mutation.conditions.empty()) {
    if (const auto* make = std::get_if<MakeDirectory>(mutation.operations.data())) {
      Make(table, mutation.row, make->family);
      return {};
    }
    if (const auto* removal = std::get_if<RemoveDirectory>(mutation.operations.data())) {
      Remove(table, mutation.row, removal->family);
      return {};
    }
  }
  const Families families(mutation);
  const uint64_t turn = families.deleted_from.empty() ? 0 : ++table.deletes_begun;
  // Noted ahead, so that a directory never seems to vanish with its last cell.
  std::vector<std::string> noted;
  for (const std::string& family : families.deleted_from) {
    const bool may_empty = mutation.keep_directories && !families.written.contains(family);
    if (may_empty && (table.directories.Has(mutation.row, family) || table.HasCells(mutation.row, family) == true)) {
      table.directories.Add(mutation.row, noted.emplace_back(family));
    }
  }
  MutationResult result;
  try {
    result = writer.Write(table, mutation);
  } catch (const Error& error) {
    if (error.fault() == Fault::kConditionFailed) ForgetUnlessEmpty(table, mutation.row, noted, turn);
    throw;
  }
  ForgetUnlessEmpty(table, mutation.row, noted, turn);
  for (const std::string& family : families.written) table.directories.NoteCell(mutation.row, family);
  return result;
}

MutationResult MoveCell(Table& source, const CellAddress& from, Table& target, const CellAddress& to,
                        IfExists if_exists, RowWriter& writer) {
  const bool same_row = &source == &target && from.row == to.row;
  for (Backoff backoff(source.regions.servers().patience());;) {
    const std::optional<Cells> cells = source.Get(from.row, {.columns = {{from.column.family, from.column.qualifier}}});
    if (!cells || cells->list.empty()) throw Error(Fault::kNotFound, "the cell does not exist");
    const Version moved = VersionOf(cells->list.front());
    Mutation copy{to.row, {}, {Put{to.column, moved.value}}};
    if (if_exists == IfExists::kFail) copy.conditions.push_back({to.column, Condition::Test::kAbsent});
    if (same_row && from.column == to.column && copy.conditions.empty()) return {moved.commit, moved};

    // No put can depend on a version that is dated in the future.
    if (!same_row || moved.timestamp > After(SystemTime(), std::chrono::seconds(1))) {
      MutationResult result = Mutate(target, writer, copy);
      // What another application has put since stays.
      Mutate(source, writer, {from.row, {}, {DeleteColumn{from.column, moved.timestamp}}});
      return result;
    }
    copy.conditions.push_back({from.column, Condition::Test::kNewestIs, {}, moved.timestamp});
    copy.conditions.push_back({from.column, Condition::Test::kEquals, moved.value.tail});
    copy.operations.insert(copy.operations.begin(), DeleteColumn{from.column});
    try {
      return Mutate(target, writer, copy);
    } catch (const Error& error) {
      if (error.fault() != Fault::kConditionFailed) throw;
      backoff.After(Error(Fault::kTryAgain, "other applications keep changing the cell"));
    }
  }
}

}  // namespace cellfs::hbase
