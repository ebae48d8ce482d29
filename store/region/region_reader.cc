#include "store/region/region_reader.h"

#include <algorithm>

#include "store/format/filter.h"
#include "store/region/merge_cursor.h"
#include "store/region/row_cache.h"

namespace cellfs {

using Depth = ColumnJudge::Depth;

void Describe(const FileSet& files, const Entry& put, std::vector<Extent>& extents, ScannedCell& cell) {
  cell.timestamp = put.timestamp;
  cell.commit = put.sequence.commit;
  cell.ttl = put.ttl > Duration::zero() ? std::optional(put.ttl) : std::nullopt;
  cell.attributes = put.attributes.empty() ? Attributes() : DecodeAttributes(put.attributes);
  cell.qualifier = put.qualifier;
  cell.value = put.chunked ? LoadValue(files, put.value, extents) : ValueView{.tail = put.value};
}

template <typename Visit>
void RegionReader::EachMemStore(Visit visit) const {
  if (pending_) visit(*pending_);
  for (const auto& memstore : region_.memstores) visit(*memstore);
}

std::optional<Version> RegionReader::Newest(std::string_view row, const FamilyLayout& family,
                                            std::string_view qualifier) const {
  // The sources are in order of time, so the first that has the column has its latest entry, which mostly decides.
  bool undecided = HasFamilyTombstones(family.id) || !History(family.id, point_.now).empty();
  bool found = undecided;
  std::optional<Version> newest;
  const Key key{row, Slot::kCell, qualifier, {point_.commit}};
  const auto look = [&](Cursor& source) {
    source.Seek(key);
    const Entry* entry = source.entry();
    if (!entry || entry->row != row || entry->slot != Slot::kCell || entry->qualifier != qualifier) return;
    found = true;
    ColumnJudge judge(family.retention, point_.now, Depth::kNewest);
    const ColumnJudge::Verdict verdict = judge.Feed(*entry);
    if (verdict == ColumnJudge::Verdict::kLive) newest = ToVersion(*entry, judge.ExpiryOf(*entry));
    undecided = verdict == ColumnJudge::Verdict::kUndecided;
  };
  EachMemStore([&](const MemStore& memstore) {
    MemCursor cursor(memstore, family.id);
    if (!found) look(cursor);
  });
  const uint64_t hash = found ? 0 : HashOfRow(row);
  if (!found) PrefetchFilters(Files(family.id), row, hash);
  for (const FileRef& file : Files(family.id)) {
    if (found) break;
    FileCursor cursor(*file.file, file.rows);
    if (cursor.MayHold(key, hash)) look(cursor);
  }
  if (!undecided) return newest;
  std::vector<Version> versions = Versions(row, family, qualifier, Depth::kNewest);
  return versions.empty() ? std::nullopt : std::optional(std::move(versions.front()));
}

std::vector<Version> RegionReader::Versions(std::string_view row, const FamilyLayout& family,
                                            std::string_view qualifier, Depth depth) const {
  FamilyReader reader = Open(family, depth, row);
  if (HasFamilyTombstones(family.id)) {
    reader.SeekRow(row);
    reader.EnterRow(row);
    reader.SkipTo(qualifier);
  } else {
    reader.EnterColumn(row, qualifier);
  }
  std::vector<Version> versions;
  if (!reader.NextColumn() || reader.qualifier() != qualifier) return versions;
  while (const Entry* put = reader.NextVersion()) {
    versions.push_back(ToVersion(*put, reader.ExpiryOf(*put)));
    if (depth == Depth::kNewest) break;
  }
  NoteEffort(reader.entries_passed(), versions.size());
  return versions;
}

std::optional<RegionReader::FoundDirectory> RegionReader::GetDirectory(std::string_view row,
                                                                       const FamilyLayout* family) const {
  FamilyReader reader = Open(family ? *family : schema_.rows, Depth::kNewest, row);
  reader.SeekRow(row);
  reader.EnterRow(row);
  FoundDirectory directory{ImplicitDirectory()};
  if (auto record = reader.directory()) directory = {{record->attributes, record->commit}, std::move(record->witness)};
  if (reader.pinned()) return directory;

  if (family) {
    auto cell = FindCell(reader, row, directory.witness);
    if (!cell) return std::nullopt;
    directory.witness = std::move(cell->qualifier);
    directory.expires = cell->expires;
  } else {
    const auto lasts = HasFamilies(row);
    if (!lasts) return std::nullopt;
    directory.expires = *lasts;
  }
  return directory;
}

std::optional<RegionReader::Witness> RegionReader::FindCell(std::string_view row, const FamilyLayout& family,
                                                            std::string_view hint) const {
  FamilyReader reader = Open(family, Depth::kNewest, row);
  reader.SeekRow(row);
  reader.EnterRow(row);
  return FindCell(reader, row, hint);
}

std::optional<RegionReader::Witness> RegionReader::FindCell(FamilyReader& reader, std::string_view row,
                                                            std::string_view hint) const {
  reader.SkipTo(hint);
  const Entry* put = reader.NextLiveColumn();
  if (!put && !hint.empty()) {
    reader.SeekRow(row);
    reader.EnterRow(row);
    put = reader.NextLiveColumn();
  }
  NoteEffort(reader.entries_passed(), 1);
  if (!put) return std::nullopt;
  return Witness{std::string(put->qualifier), reader.ExpiryOf(*put)};
}

Directory RegionReader::ImplicitDirectory() const {
  // A table's id is the time at which it was made.
  const TableInfo& table = schema_.info;
  return {{.uid = table.attributes.uid, .gid = table.attributes.gid}, static_cast<Timestamp>(table.id)};
}

std::optional<Timestamp> RegionReader::HasFamilies(std::string_view row) const {
  for (const FamilyLayout& family : schema_.layouts) {
    if (const auto directory = GetDirectory(row, &family)) return directory->expires;
  }
  return std::nullopt;
}

bool RegionReader::PutMustRead(FamilyId family, Timestamp time, bool brings_attributes) const {
  bool must = std::ranges::any_of(Files(family), [](const FileRef& file) { return file.summary().has_attributes; });
  EachMemStore([&](const MemStore& memstore) { must |= memstore.has_attributes(); });
  return must || GreatestTimestamp(family) >= (brings_attributes ? 0 : time);
}

Timestamp RegionReader::GreatestTimestamp(FamilyId family) const {
  Timestamp greatest = -1;
  for (const FileRef& file : Files(family)) greatest = std::max(greatest, file.summary().timestamps.greatest);
  EachMemStore([&](const MemStore& memstore) { greatest = std::max(greatest, memstore.greatest_timestamp()); });
  return greatest;
}

FamilyReader RegionReader::Open(const FamilyLayout& family, Depth depth,
                                std::optional<std::string_view> only_row) const {
  if (depth != Depth::kNewest || !only_row || !LatestEntriesWillDo(family.id)) {
    return {OpenCursor(family.id, point_.now, only_row), family.retention, point_, depth};
  }
  auto in_files = OpenLatestOfRow(Files(family.id), *only_row);
  Cursors sources = OpenMemStores(family.id, 1);
  if (in_files) sources.push_back(std::move(in_files));
  return {Merge(std::move(sources)), family.retention, point_, depth};
}

std::unique_ptr<Cursor> RegionReader::OpenCursor(FamilyId family, Timestamp since,
                                                 std::optional<std::string_view> only_row) const {
  Cursors sources = OpenMemStores(family, Files(family).size());
  OpenFiles(Files(family), only_row, sources);
  OpenFiles(History(family, since), only_row, sources);
  return Merge(std::move(sources));
}

RegionReader::Cursors RegionReader::OpenMemStores(FamilyId family, size_t room_for_more) const {
  Cursors cursors;
  cursors.reserve(region_.memstores.size() + 1 + room_for_more);
  EachMemStore([&](const MemStore& memstore) {
    if (memstore.Has(family)) cursors.push_back(std::make_unique<MemCursor>(memstore, family));
  });
  return cursors;
}

bool RegionReader::LatestEntriesWillDo(FamilyId family) const {
  const auto is_visible = [&](const FileRef& file) { return file.summary().commits.greatest <= point_.commit; };
  bool will_do =
      !Files(family).empty() && std::ranges::all_of(Files(family), is_visible) && History(family, point_.now).empty();
  EachMemStore([&](const MemStore& memstore) { will_do &= !memstore.has_intricate_entries(); });
  return will_do;
}

void RegionReader::NoteEffort(uint64_t entries_passed, uint64_t results) const {
  constexpr uint64_t kFairEntriesPerResult = 64;
  if (entries_passed <= kFairEntriesPerResult * (results + 1)) return;
  const uint64_t before = region_.waste->fetch_add(entries_passed);
  if (before / kNotableWaste != (before + entries_passed) / kNotableWaste) files_.AskForUpkeep();
}

std::span<const FileRef> RegionReader::Files(FamilyId family) const {
  const Store* store = region_.record->FindStore(family);
  if (!store) return {};
  std::span<const FileRef> files = store->files;
  if (least_timestamp_ == 0 || !History(family, point_.now).empty()) return files;
  // No entry bears on a later commit's version with a higher timestamp.
  while (!files.empty() && files.back().summary().timestamps.greatest < least_timestamp_) {
    files = files.first(files.size() - 1);
  }
  return files;
}

std::span<const FileRef> RegionReader::History(FamilyId family, Timestamp since) const {
  const Store* store = region_.record->FindStore(family);
  if (!store) return {};
  return {std::ranges::upper_bound(store->history, since, {}, &FileRef::needed_before), store->history.end()};
}

bool RegionReader::HasFamilyTombstones(FamilyId family) const {
  const auto in_file = [](const FileRef& file) { return file.summary().has_family_tombstones; };
  bool has = std::ranges::any_of(Files(family), in_file) || std::ranges::any_of(History(family, point_.now), in_file);
  EachMemStore([&](const MemStore& memstore) { has |= memstore.has_family_tombstones(); });
  return has;
}

Version RegionReader::ToVersion(const Entry& put, Timestamp expires) const {
  std::vector<Extent> extents;
  ScannedCell cell;
  Describe(files_, put, extents, cell);
  cell.expires = expires;
  return {cell, {std::move(extents), std::string(cell.value.tail)}};
}

}  // namespace cellfs
