#include "tests/store/reference.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "store/model/error.h"

namespace cellfs::reference {
namespace {

void Require(bool holds, Fault fault) {
  if (!holds) throw Error(fault, "the reference model refuses");
}

void Expire(Versions& versions, const FamilySettings& family, Timestamp now) {
  while (versions.size() > family.versions) versions.erase(versions.begin());
  while (true) {
    std::pair first{kEndOfTime, kEndOfTime};  // When, and which version.
    for (const auto& [timestamp, cell] : versions) {
      if (cell.ttl) first = std::min(first, {After(timestamp, *cell.ttl), timestamp});
    }
    if (family.ttl && versions.size() > family.min_versions &&
        After(versions.begin()->first, *family.ttl) <= std::min(now, first.first)) {
      versions.erase(versions.begin());
    } else if (first.first > now) {
      return;
    } else if (first.second == versions.rbegin()->first) {
      versions.clear();
    } else {
      versions.erase(first.second);
    }
  }
}

void Set(Folder& folder, bool pinned, const Folder& like) { folder = {pinned, like.mode, false, like.mode_is_open}; }

// One mutation of one row.
class RowEditor {
 public:
  RowEditor(Table& table, std::string key, bool keep_directories)
      : table_(table), key_(std::move(key)), row_(table.rows[key_]), keep_directories_(keep_directories) {}

  void Check(const Condition& condition) {
    const Versions& versions = table_.At(key_, condition.column);
    const Cell* newest = versions.empty() ? nullptr : &versions.rbegin()->second;
    switch (condition.test) {
      case Condition::Test::kAbsent:
        Require(!newest, Fault::kExists);
        break;
      case Condition::Test::kPresent:
        Require(newest, Fault::kNotFound);
        break;
      case Condition::Test::kEquals:
        Require(newest && condition.value
                    ? *newest->value == condition.value || *newest->value == *condition.value + '\n'
                    : !newest && !condition.value,
                Fault::kConditionFailed);
        break;
      case Condition::Test::kNewestIs:
        Require(newest && versions.rbegin()->first == condition.timestamp, Fault::kConditionFailed);
        break;
    }
  }

  void operator()(const Put& put) {
    const Versions& versions = table_.At(key_, put.column);
    std::string value = put.value.view().ReadAll();
    Cell cell{.ttl = put.ttl, .attributes = put.attributes};
    std::optional<Timestamp> timestamp = put.timestamp;
    if (versions.empty() || put.replace_attributes) Touch(put.column.family);
    if (!versions.empty()) {
      const auto& [newest_timestamp, newest] = *versions.rbegin();
      if (put.append) value.insert(0, *newest.value);
      if (!timestamp && put.amends == newest_timestamp) timestamp = newest_timestamp;
      if (!put.replace_attributes) cell.attributes = newest.attributes;
      cell.attributes.mtime_ns = put.attributes.mtime_ns;
    }
    cell.value = std::make_shared<std::string>(std::move(value));
    table_.Store(key_, put.column, std::move(cell), timestamp);
  }

  void operator()(const Add& add) {
    const Versions& versions = table_.At(key_, add.column);
    const std::string text = versions.empty() ? "0" : *versions.rbegin()->second.value;
    int64_t number = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string rest = text.substr(parsed.ptr - text.data());
    Require(parsed.ec == std::errc() && (rest.empty() || rest == "\n"), Fault::kInvalid);
    (*this)(Put{.column = add.column,
                .value = Value::Of(std::to_string(number + add.amount) + rest),
                .ttl = add.ttl,
                .attributes = add.attributes});
  }

  void operator()(const DeleteVersion& removal) {
    Versions& versions = table_.At(key_, removal.column);
    const Attributes permissions = versions.empty() ? Attributes() : versions.rbegin()->second.attributes;
    Erase(removal.column.family, removal.column.qualifier, removal.timestamp, removal.timestamp);
    if (versions.empty()) return;
    Attributes& newest = versions.rbegin()->second.attributes;
    newest = {permissions.mode, permissions.uid, permissions.gid, newest.mtime_ns, permissions.inode};
  }

  void operator()(const DeleteColumn& it) { Erase(it.column.family, it.column.qualifier, 0, it.up_to); }
  void operator()(const DeleteFamily& it) { Erase(it.family, std::nullopt, 0, it.up_to); }
  void operator()(const DeleteFamilyVersion& it) { Erase(it.family, std::nullopt, it.timestamp, it.timestamp); }
  void operator()(const DeleteRow& it) {
    for (const auto& [family, settings] : table_.families) Erase(family, std::nullopt, 0, it.up_to);
  }

  void operator()(const SetCellAttributes& change) {
    Versions& versions = table_.At(key_, change.column);
    Require(!versions.empty(), Fault::kNotFound);
    versions.rbegin()->second.attributes.Update(change.changes);
  }

  void operator()(const MakeDirectory& make) {
    const auto [folder, exists, empty] = Find(make.family);
    Require(!exists, Fault::kExists);
    if (make.family) Set(row_, false, row_.exists() ? row_ : Folder());
    folder = {true, make.attributes.mode};
  }

  void operator()(const RemoveDirectory& removal) {
    const auto [folder, exists, empty] = Find(removal.family);
    Require(exists, Fault::kNotFound);
    Require(empty, Fault::kNotEmpty);
    folder = {};
    if (removal.family) Set(row_, row_.empty(), row_);
  }

  void operator()(const SetDirectoryAttributes& change) {
    const auto [folder, exists, empty] = Find(change.family);
    Require(exists, Fault::kNotFound);
    folder = {empty, change.changes.mode};
  }

  // A directory that loses its last cell to a delete stays.
  void Finish() {
    for (const auto& [family, touch] : std::exchange(touched_, {})) {
      FamilyFolder& folder = row_.families[family];
      const bool emptied = touch.deleted && folder.empty();
      if (!touch.existed && emptied) continue;
      if (!touch.existed) Set(row_, false, row_existed_.value() ? row_ : Folder());
      Set(folder, emptied, touch.existed ? folder : Folder());
    }
    row_existed_.reset();
  }

 private:
  struct Touched {
    bool existed = false;
    bool deleted = false;
  };

  Touched* Touch(const std::string& family) {
    if (!keep_directories_) return nullptr;
    const bool existed = row_.families[family].exists();
    if (!existed && !row_existed_ && !touched_.contains(family)) row_existed_ = row_.exists();
    return &touched_.try_emplace(family, Touched{existed}).first->second;
  }

  void Erase(const std::string& family, const std::optional<std::string>& qualifier, Timestamp low, Timestamp high) {
    Require(table_.families.contains(family), Fault::kNotFound);
    if (Touched* touched = Touch(family)) touched->deleted = true;
    for (auto& [name, versions] : row_.families[family].columns) {
      if (name == qualifier.value_or(name)) versions.erase(versions.lower_bound(low), versions.upper_bound(high));
    }
  }

  // With whether it exists and whether it is empty.
  std::tuple<Folder&, bool, bool> Find(const std::optional<std::string>& family) {
    Finish();
    if (!family) return {row_, row_.exists(), row_.empty()};
    Require(table_.families.contains(*family), Fault::kNotFound);
    FamilyFolder& folder = row_.families[*family];
    return {folder, folder.exists(), folder.empty()};
  }

  Table& table_;
  std::string key_;
  Row& row_;
  bool keep_directories_;
  std::map<std::string, Touched> touched_;
  std::optional<bool> row_existed_;
};

void CopyCells(const FamilyFolder& folder, Table& target, const std::string& row, const std::string& family) {
  target.rows[row].families[family].columns.clear();
  for (const auto& [qualifier, versions] : folder.columns) {
    for (const auto& [timestamp, cell] : versions) target.Store(row, {family, qualifier}, cell, timestamp);
  }
}

void MoveFamily(Table& source, const DirectoryAddress& from, Table& target, const DirectoryAddress& to) {
  const FamilyFolder folder = std::exchange(source.rows[from.row].families[*from.family], {});
  target.Declare(*to.family, source.families.at(*from.family));
  CopyCells(folder, target, to.row, *to.family);
  Set(target.rows[to.row].families[*to.family], folder.empty(), folder);
}

template <typename AnyFolder>
void RestoreFolder(AnyFolder& folder, const AnyFolder& past) {
  const bool may_stay_pinned = (folder.pinned || folder.pin_is_open) && !past.empty();
  const bool mode_stays_open = folder.mode_is_open && !past.exists();
  Set(folder, past.exists() && past.empty(), past);
  folder.mode_is_open |= mode_stays_open;
  folder.pin_is_open = may_stay_pinned;
}

}  // namespace

bool FamilyFolder::empty() const {
  return std::ranges::all_of(columns, [](const auto& column) { return column.second.empty(); });
}

bool Row::empty() const {
  return std::ranges::none_of(families, [](const auto& family) { return family.second.exists(); });
}

void Table::AdvanceTo(Timestamp time) {
  now = time;
  for (auto& [key, row] : rows) {
    std::erase_if(row.families, [&](const auto& family) { return !families.contains(family.first); });
    for (auto& [family, folder] : row.families) {
      for (auto& [qualifier, versions] : folder.columns) Expire(versions, families.at(family), now);
      std::erase_if(folder.columns, [](const auto& column) { return column.second.empty(); });
      folder.mode_is_open |= folder.mode && !folder.exists();
    }
    row.mode_is_open |= row.mode && !row.exists();
  }
}

void Table::Declare(const std::string& family, const FamilySettings& family_settings) {
  Require(families.contains(family) || settings.open_families, Fault::kNotPermitted);
  families.emplace(family, family_settings);
}

void Table::DropFamily(const std::string& family) { Require(families.erase(family) == 1, Fault::kNotFound); }

Versions& Table::At(const std::string& row, const Column& column) {
  Require(families.contains(column.family), Fault::kNotFound);
  return rows[row].families[column.family].columns[column.qualifier];
}

void Table::Store(const std::string& row, const Column& column, Cell cell, std::optional<Timestamp> timestamp) {
  Versions& versions = At(row, column);
  cell.estimated = !timestamp;
  if (!timestamp) timestamp = std::max(now, versions.empty() ? 0 : versions.rbegin()->first) + 1;
  versions[*timestamp] = std::move(cell);
  Expire(versions, families.at(column.family), now);
}

void Table::Mutate(const Mutation& mutation) {
  for (const Operation& operation : mutation.operations) {
    const auto* make = std::get_if<MakeDirectory>(&operation);
    if (make && make->family) Declare(*make->family, {});
  }
  RowEditor editor(*this, mutation.row, mutation.keep_directories);
  for (const Condition& condition : mutation.conditions) editor.Check(condition);
  for (const Operation& operation : mutation.operations) std::visit(editor, operation);
  editor.Finish();
}

void Table::Restore(const Table& past, const std::string& prefix) {
  for (const auto& [family, past_settings] : past.families) {
    if (prefix.empty() || !families.contains(family)) families[family] = past_settings;
  }
  for (const auto& [key, row] : past.rows) rows[key];
  for (auto& [key, row] : rows) {
    if (!key.starts_with(prefix)) continue;
    Row then = past.rows.contains(key) ? past.rows.at(key) : Row();
    for (const auto& [family, unused] : families) {
      CopyCells(then.families[family], *this, key, family);
      RestoreFolder(row.families[family], then.families[family]);
    }
    RestoreFolder(row, then);
  }
}

void MoveCell(Table& source, const CellAddress& from, Table& target, const CellAddress& to, IfExists if_exists) {
  const Versions& versions = source.At(from.row, from.column);
  Require(!versions.empty(), Fault::kNotFound);
  const auto [timestamp, cell] = *versions.rbegin();
  if (if_exists == IfExists::kFail) Require(target.At(to.row, to.column).empty(), Fault::kExists);
  const bool same_row = &source == &target && from.row == to.row;
  if (same_row && from.column == to.column) return;
  Put put{.column = to.column,
          .value = Value::Of(*cell.value),
          .attributes = cell.attributes.WithMtime(timestamp),
          .replace_attributes = true};
  if (cell.ttl) put.ttl = Duration(After(timestamp, *cell.ttl) - source.now);
  if (same_row) {
    target.Mutate({.row = to.row, .operations = {put, DeleteColumn{from.column}}});
    return;
  }
  target.Mutate({.row = to.row, .operations = {put}});
  source.Mutate({.row = from.row, .operations = {DeleteColumn{from.column}}});
}

void MoveDirectory(Table& source, const DirectoryAddress& from, Table& target, const DirectoryAddress& to,
                   IfExists if_exists) {
  Row& old_row = source.rows[from.row];
  Row& new_row = target.rows[to.row];
  Require(from.family ? old_row.families[*from.family].exists() : old_row.exists(), Fault::kNotFound);
  if (to.family ? new_row.families[*to.family].exists() : new_row.exists()) {
    Require(if_exists == IfExists::kReplace, Fault::kExists);
    if (&old_row == &new_row && from.family == to.family) return;
    Require(to.family ? new_row.families[*to.family].empty() : new_row.empty(), Fault::kNotEmpty);
  }
  if (from.family) {
    Set(new_row, false, new_row.exists() ? new_row : Folder());
    MoveFamily(source, from, target, to);
    if (&old_row != &new_row) Set(old_row, old_row.empty(), old_row);
    return;
  }
  Set(new_row, old_row.empty(), old_row);
  for (const auto& [family, folder] : old_row.families) {
    if (folder.exists()) MoveFamily(source, {{}, from.row, family}, target, {{}, to.row, family});
  }
  Set(old_row, false, {});
}

}  // namespace cellfs::reference
