#include "store/tools/salvage.h"

#include <fmt/format.h>

#include <ranges>

#include "store/model/draft.h"
#include "store/model/error.h"
#include "store/region/merge_cursor.h"
#include "store/region/view.h"
#include "store/tools/readable_entries.h"

namespace cellfs {
namespace {

using Reporter = std::function<void(std::string_view)>;

// Readable entries only suggest what to look for. The answers come from ordinary reads, which fail where they would
// have to guess.
class TableSalvage {
 public:
  TableSalvage(const Inspection& source, const std::shared_ptr<const TableState>& state, Database& target,
               const Reporter& report)
      : path_(source.PathOf(*state)), state_(*state), schema_(state->schema()), target_(target), report_(report) {
    const Timestamp now = source.files()->clock().Peek();
    view_ = MakeView({source.files(), state, &schema_, {now, now}});
  }

  // Returns the number of versions copied.
  uint64_t Run(NamespaceId parent) {
    const TableInfo& info = schema_.info;
    table_ = target_.CreateTable(parent, info.name, info.attributes);
    target_.AlterTable(table_, [&](TableSettings& settings) { settings = info.settings; });
    for (const Family& family : info.families) target_.AddFamily(table_, family);
    uint64_t versions = 0;
    for (const Family& family : info.families) {
      const FamilyId id = schema_.Layout(family.name).id;
      const auto import = target_.BeginImport(table_, {});
      EachKey(id, Slot::kCell,
              [&](std::string_view row, std::string_view qualifier) { CopyCell(row, qualifier, family, *import); });
      versions += import->Commit().cells;
      EachKey(id, Slot::kDirectory, [&](std::string_view row, std::string_view) { CopyDirectory(row, family.name); });
    }
    EachKey(schema_.rows.id, Slot::kDirectory,
            [&](std::string_view row, std::string_view) { CopyDirectory(row, std::nullopt); });
    target_.SetTableAttributes(table_, info.attributes.WithMtime(info.changed));
    for (const auto& [name, snapshot] : state_.snapshots) {
      report_(fmt::format("left out the snapshot {} of {}: only the present is salvaged", Quoted(name), path_));
    }
    return versions;
  }

 private:
  void EachKey(FamilyId family, Slot slot, const std::function<void(std::string_view, std::string_view)>& visit) const {
    for (const auto& region : state_.regions) {
      std::vector<std::unique_ptr<Cursor>> sources;
      for (const auto& memstore : region->memstores) sources.push_back(std::make_unique<MemCursor>(*memstore, family));
      if (const Store* store = region->record->FindStore(family)) {
        for (const FileRef& ref : store->files)
          sources.push_back(ReadableEntries(*ref.file, [](const DamagedPart&) {}));
      }
      const RowRange& rows = region->record->rows;
      std::pair<std::string, std::string> key;
      const auto cursor = Merge(std::move(sources));
      for (cursor->Seek({}); cursor->entry() && !rows.EndsBy(cursor->entry()->row); cursor->Next()) {
        const Entry& entry = *cursor->entry();
        if (entry.slot != slot || entry.row < rows.start) continue;
        if (entry.row == key.first && entry.qualifier == key.second) continue;
        key = {std::string(entry.row), std::string(entry.qualifier)};
        visit(key.first, key.second);
      }
    }
  }

  void CopyCell(std::string_view row, std::string_view qualifier, const Family& family, Import& import) {
    const Column column{family.name, std::string(qualifier)};
    const auto leave_out = [&](std::string_view what) {
      report_(fmt::format("left out {} {} of row {} in {}", what, Quoted(column.family + ':' + column.qualifier),
                          Quoted(row), path_));
    };
    std::vector<Version> versions;
    const bool lacks_older = DamageIn([&] { versions = view_->Versions(row, column); }).has_value();
    const auto read_newest = [&] {
      if (auto newest = view_->Get(row, column)) versions = {std::move(*newest)};
    };
    if ((lacks_older && DamageIn(read_newest)) || (!versions.empty() && IsDamaged(versions.front()))) {
      leave_out("the cell");
      return;
    }
    if (lacks_older && !versions.empty()) leave_out("any older versions of");
    import.BeginRecord(row);
    for (const Version& version : std::views::reverse(versions)) {
      if (&version != &versions.front() && IsDamaged(version)) {
        leave_out(fmt::format("the version {} of", version.timestamp));
      } else {
        import.Add({import.UseFamily(family), qualifier, version.value.view(), version.timestamp, version.ttl,
                    &version.attributes});
      }
    }
  }

  // Ahead of the copy, in which a fault could as well be the target's.
  static bool IsDamaged(const Version& version) {
    const auto read = [&] { CopyToChunks(version.value.view(), [](std::string_view) { return Extent(); }); };
    return !version.value.extents.empty() && DamageIn(read);
  }

  void CopyDirectory(std::string_view row, const std::optional<std::string>& family) {
    std::optional<Directory> directory;
    if (DamageIn([&] { directory = view_->GetDirectory(row, family); })) {
      report_(fmt::format("left out the mode, owner and mtime of the directory {} in {}",
                          Quoted(std::string(row) + (family ? '/' + *family : "")), path_));
    }
    if (!directory) return;
    Mutation mutation{.row = std::string(row)};
    if (target_.Read(table_)->GetDirectory(row, family)) {
      mutation.operations = {SetDirectoryAttributes{family, directory->WithMtime()}};
    } else {
      mutation.operations = {MakeDirectory{family, directory->WithMtime()}};
    }
    target_.Mutate(table_, mutation);
  }

  std::string path_;
  const TableState& state_;
  const TableSchema& schema_;
  std::shared_ptr<const TableView> view_;
  Database& target_;
  TableId table_{};
  const Reporter& report_;
};

}  // namespace

uint64_t Salvage(const Inspection& source, Database& target, const Reporter& report) {
  std::map<TableId, NamespaceId> namespaces;
  for (const auto& [id, state] : source.tables()) {
    const TableSchema& schema = state->schema();
    if (!state->regions.empty() || schema.dropped || id == EntryOf(kSystemNamespace)) continue;
    const bool built_in = id == EntryOf(kRootNamespace) || id == EntryOf(kDefaultNamespace);
    namespaces[id] = built_in ? static_cast<NamespaceId>(id) : target.CreateNamespace(schema.info.name, {});
  }
  uint64_t versions = 0;
  for (const auto& [id, state] : source.tables()) {
    if (state->regions.empty() || state->schema().dropped || id == kMetaTable) continue;
    const auto parent = namespaces.find(EntryOf(state->schema().info.parent));
    if (parent == namespaces.end()) {
      report(fmt::format("left out {}: its namespace is lost", source.PathOf(*state)));
    } else {
      versions += TableSalvage(source, state, target, report).Run(parent->second);
    }
  }
  // Last, since a new table changes its namespace's mtime.
  for (const auto& [id, copy] : namespaces) {
    const TableInfo& info = source.tables().at(id)->schema().info;
    target.SetNamespaceAttributes(copy, info.attributes.WithMtime(info.changed));
  }
  report("left out all history: the copy has the versions that live now, and @at shows nothing earlier");
  return versions;
}

}  // namespace cellfs
