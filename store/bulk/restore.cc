#include "store/bulk/restore.h"

#include <algorithm>

#include "store/bulk/row_changes.h"
#include "store/bulk/row_copy.h"

namespace cellfs {
namespace {

bool AreSame(std::span<const Version> left, std::span<const Version> right) {
  return std::ranges::equal(left, right, [](const Version& one, const Version& other) {
    return one.timestamp == other.timestamp && one.commit == other.commit;
  });
}

class RowRestorer {
 public:
  RowRestorer(Loader& loader, const ViewBasis& past, const ViewBasis& present)
      : loader_(loader), past_(past), present_(present) {
    for (const ViewBasis* basis : {&past, &present}) {
      for (const Family& family : basis->schema->info.families) families_.emplace(family.name, family);
    }
  }

  // A scanner is null if the row is absent on its side.
  void Restore(std::string_view row, Scanner* past, Scanner* present) {
    changed_families_.clear();
    ColumnStream then(past);
    ColumnStream now(present);
    while (!then.done() || !now.done()) {
      const bool in_past = !then.done() && (now.done() || then.column() <= now.column());
      const bool in_present = !now.done() && (then.done() || now.column() <= then.column());
      RestoreColumn(row, in_past ? then.column() : now.column(), in_past ? then.versions() : std::span<const Version>(),
                    in_present ? now.versions() : std::span<const Version>());
      if (in_past) then.Next();
      if (in_present) now.Next();
    }
    bool changed = false;
    for (const auto& [name, family] : families_)
      changed |= RestoreDirectory(row, family, changed_families_.contains(name));
    RestoreDirectory(row, std::nullopt, changed);
  }

 private:
  void RestoreColumn(std::string_view row, const Column& column, std::span<const Version> then,
                     std::span<const Version> now) {
    if (AreSame(then, now)) return;
    changed_families_.insert(column.family);
    const ImportFamily family = loader_.Use(families_.at(column.family));
    if (!now.empty()) LoadTombstone(loader_, family, EntryType::kDeleteColumn, row, column.qualifier);
    std::vector<Version> versions(then.begin(), then.end());
    // Its old inode number may have moved to another name, and still be in use there.
    for (Version& version : versions)
      version.attributes.inode = now.empty() ? std::nullopt : now.front().attributes.inode;
    LoadVersions(loader_, family, row, column.qualifier, versions);
  }

  // Returns whether it wrote anything.
  bool RestoreDirectory(std::string_view row, const std::optional<Family>& family, bool contents_changed) {
    const auto layout_in = [&](const ViewBasis& basis) {
      return family ? basis.schema->FindLayout(family->name) : nullptr;
    };
    const auto find_in = [&](const ViewBasis& basis) {
      return family && !layout_in(basis) ? std::nullopt : basis.ReaderOf(row).GetDirectory(row, layout_in(basis));
    };
    const auto then = find_in(past_);
    const auto now = find_in(present_);
    if (!then) {
      if (now) LoadTombstone(loader_, loader_.Use(family), EntryType::kDeleteDirectory, row);
      return now.has_value();
    }
    if (now && !contents_changed && now->WithMtime() == then->WithMtime()) return false;
    const RegionReader reader = past_.ReaderOf(row);
    const bool empty = family ? !reader.FindCell(row, *layout_in(past_), then->witness) : !reader.HasFamilies(row);
    Attributes attributes = then->WithMtime();
    attributes.inode = now ? now->attributes.inode : std::nullopt;
    LoadDirectory(loader_, loader_.Use(family), row, attributes, empty, then->witness);
    return true;
  }

  Loader& loader_;
  const ViewBasis& past_;
  const ViewBasis& present_;
  std::map<std::string, Family> families_;
  std::set<std::string> changed_families_;
};

}  // namespace

void Restore(Core& core, Upkeep& upkeep, TableId table_id, const ViewBasis& past, std::string_view prefix) {
  const auto table = core.UserTable(table_id);
  const TableLock lock(*table);
  const ViewBasis present = core.Present(table_id);
  Loader loader(core, upkeep, table);
  loader.AlterSchema([&](TableSchema& schema) {
    for (const Family& family : past.schema->info.families) {
      if (!schema.FindLayout(family.name)) {
        schema.AddFamily(family);
      } else if (prefix.empty()) {
        // A wrong limit or TTL may be the very mistake to undo.
        schema.ChangeFamily(family.name, family.settings);
      }
    }
  });

  ScanSpec spec{.all_versions = true, .empty_rows = true};
  spec.KeepPrefix(prefix);
  const auto then = MakeScanner(past, spec);
  const auto now = MakeScanner(present, spec);
  RowRestorer restorer(loader, past, present);
  RowChanges changes(past, present);
  for (auto then_row = then->NextRow(), now_row = now->NextRow(); then_row || now_row;) {
    const bool in_past = then_row && (!now_row || *then_row <= *now_row);
    const bool in_present = now_row && (!then_row || *now_row <= *then_row);
    const std::string_view row = in_past ? *then_row : *now_row;
    if (in_past != in_present || changes.MayDiffer(row)) {
      restorer.Restore(row, in_past ? then.get() : nullptr, in_present ? now.get() : nullptr);
    }
    if (in_past) then_row = then->NextRow();
    if (in_present) now_row = now->NextRow();
  }

  Batch batch;
  loader.Stage(batch);
  core.Commit(batch);
}

}  // namespace cellfs
