#include "store/bulk/move_directory.h"

#include "store/bulk/row_copy.h"

namespace cellfs {
namespace {

// One end of a move.
struct End {
  const DirectoryAddress& address;
  ViewBasis basis;
  Loader& loader;

  [[nodiscard]] RegionReader reader() const { return basis.ReaderOf(address.row); }
  [[nodiscard]] const FamilyLayout* layout() const {
    return address.family ? basis.schema->FindLayout(*address.family) : nullptr;
  }
  [[nodiscard]] std::optional<Directory> Find() const {
    if (address.family && !layout()) return std::nullopt;
    return reader().GetDirectory(address.row, layout());
  }
  [[nodiscard]] bool IsEmpty() const {
    return address.family ? !reader().FindCell(address.row, *layout()) : !reader().HasFamilies(address.row);
  }

  // After a family directory came or went.
  void RewriteRow(bool empty) const {
    const Directory row = reader().GetDirectory(address.row, nullptr).value_or(RegionReader::FoundDirectory{});
    LoadDirectory(loader, loader.Use(std::nullopt), address.row, row.attributes.WithoutMtime(), empty);
  }
};

// Returns whether the row had that family.
bool MoveFamily(const End& from, const Family& family, const End& to, const std::string& new_name) {
  const auto directory = from.reader().GetDirectory(from.address.row, &from.basis.schema->Layout(family.name));
  if (!directory) return false;
  const ImportFamily source = from.loader.Use(family);
  const ImportFamily target = to.loader.Use(Family{new_name, family.settings});

  ScanSpec spec = ScanSpec::OfRow(from.address.row);
  spec.columns = {{family.name}};
  spec.all_versions = true;
  const auto scanner = MakeScanner(from.basis, spec);
  const bool empty = !scanner->NextRow();
  for (ColumnStream columns(scanner.get()); !columns.done(); columns.Next()) {
    LoadVersions(to.loader, target, to.address.row, columns.column().qualifier, columns.versions());
  }
  LoadDirectory(to.loader, target, to.address.row, directory->WithMtime(), empty, directory->witness);
  if (!empty) LoadTombstone(from.loader, source, EntryType::kDeleteFamily, from.address.row);
  LoadTombstone(from.loader, source, EntryType::kDeleteDirectory, from.address.row);
  return true;
}

void MoveRow(const End& from, const Directory& directory, const End& to) {
  bool empty = true;
  for (const Family& family : from.basis.schema->info.families) empty &= !MoveFamily(from, family, to, family.name);
  LoadDirectory(to.loader, to.loader.Use(std::nullopt), to.address.row, directory.WithMtime(), empty);
  LoadTombstone(from.loader, from.loader.Use(std::nullopt), EntryType::kDeleteDirectory, from.address.row);
}

void MoveOneFamily(const End& from, const End& to) {
  const TableSchema& schema = *from.basis.schema;
  MoveFamily(from, *schema.info.FindFamily(from.address.family.value()), to, to.address.family.value());
  from.loader.KeepRows();
  to.loader.KeepRows();
  to.RewriteRow(false);
  if (&from.loader == &to.loader && from.address.row == to.address.row) return;
  from.RewriteRow(std::ranges::none_of(schema.layouts, [&](const FamilyLayout& other) {
    return &other != from.layout() && from.reader().GetDirectory(from.address.row, &other);
  }));
}

}  // namespace

void MoveDirectory(Core& core, Upkeep& upkeep, const DirectoryAddress& from, const DirectoryAddress& to,
                   IfExists if_exists, const Rider& rider) {
  if (from.family.has_value() != to.family.has_value()) {
    throw Error(Fault::kNotPermitted, "a row cannot become a family, nor a family a row");
  }
  CheckRowKey(to.row);
  const auto source_table = core.UserTable(from.table);
  const auto target_table = core.UserTable(to.table);
  const TableLock lock(*source_table, *target_table);
  Loader source_loader(core, upkeep, source_table);
  Loader other_loader(core, upkeep, target_table);
  const End source{from, core.Present(from.table), source_loader};
  const End target{to, core.Present(to.table), from.table == to.table ? source_loader : other_loader};

  const std::optional<Directory> directory = source.Find();
  if (!directory) throw Error(Fault::kNotFound, "the directory does not exist");
  if (target.Find()) {
    if (if_exists == IfExists::kFail) throw Error(Fault::kExists, "the destination exists");
    if (from.table == to.table && from.row == to.row && from.family == to.family) return;
    if (!target.IsEmpty()) throw Error(Fault::kNotEmpty, "the destination is not empty");
  }
  if (from.family) {
    MoveOneFamily(source, target);
  } else {
    MoveRow(source, *directory, target);
  }

  Batch batch;
  source_loader.Stage(batch);
  if (!other_loader.empty()) other_loader.Stage(batch);
  if (rider) rider(batch, {});
  core.Commit(batch);
}

}  // namespace cellfs
