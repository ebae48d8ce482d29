#include "store/core/meta.h"

#include <algorithm>
#include <set>

#include "store/files/file_cursor.h"
#include "store/format/archive.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

// The members of each stored type, in their order on disk. Writer and Reader both go by these lists.
void Members(auto& io, Is<TimeBounds> auto& it) { io(it.least, it.greatest); }
void Members(auto& io, Is<RowRange> auto& it) { io(it.start, it.stop); }
void Members(auto& io, Is<Retention> auto& it) { io(it.since, it.versions, it.min_versions, it.ttl); }
void Members(auto& io, Is<FamilyLayout> auto& it) { io(it.id, it.retention, it.compression); }
void Members(auto& io, Is<FamilySettings> auto& it) { io(it.versions, it.min_versions, it.ttl, it.compression); }
void Members(auto& io, Is<Family> auto& it) { io(it.name, it.settings); }
void Members(auto& io, Is<TableSettings> auto& it) { io(it.open_families, it.region_size, it.rewind); }
void Members(auto& io, Is<Attributes> auto& it) { io(it.mode, it.uid, it.gid, it.mtime_ns, it.inode); }
void Members(auto& io, Is<PackUse> auto& it) { io(it.pack, it.bytes); }
void Members(auto& io, Is<StoreFileInfo> auto& it) { io(it.size, it.base, it.summary, it.packs); }
void Members(auto& io, Is<FileRef> auto& it) { io(it.file, it.rows, it.bytes, it.needed_before); }
void Members(auto& io, Is<Store> auto& it) { io(it.family, it.files, it.history, it.compacted); }
void Members(auto& io, Is<Region> auto& it) { io(it.record); }
void Members(auto& io, Is<Snapshot> auto& it) { io(it.taken, it.state.schemas, it.state.regions); }
void Members(auto& io, Is<Summary> auto& it) {
  io(it.entries, it.tombstones, it.has_family_tombstones, it.has_attributes, it.commits, it.timestamps, it.expiries);
}
void Members(auto& io, Is<TableInfo> auto& it) {
  io(it.id, it.parent, it.name, it.attributes, it.changed, it.settings, it.families);
}
void Members(auto& io, Is<TableSchema> auto& it) {
  io(it.since, it.first, it.dropped, it.forgotten, it.info, it.layouts, it.rows, it.next_family_id);
}
void Members(auto& io, Is<RegionRecord> auto& it) {
  io(it.id, it.epoch, it.rows, it.flushed, it.clock_floor, it.horizon, it.rows_changed, it.stores);
}

class Writer : public ArchiveWriter<Writer> {
 public:
  explicit Writer(Encoder& out) : ArchiveWriter(out) {}

  using ArchiveWriter::Put;
  void Put(const std::shared_ptr<Pack>& pack) { Put(pack->lease().id()); }
  void Put(const std::shared_ptr<StoreFile>& file) { (*this)(file->lease().id(), file->info()); }
};

// What the rows that are read together share.
struct KnownFiles {
  const std::shared_ptr<FileSet>& set;
  const FileSizes& sizes;
  std::map<FileId, std::shared_ptr<StoreFile>> store_files;

  template <typename T>
  std::shared_ptr<const T> Read(TableId table, std::string_view bytes);
};

class Reader : public ArchiveReader<Reader> {
 public:
  Reader(Decoder& in, KnownFiles& files, TableId table) : ArchiveReader(in), files_(files), table_(table) {}

  using ArchiveReader::Get;
  void Get(std::shared_ptr<Pack>& pack) {
    const auto id = static_cast<FileId>(in_.Varint());
    pack = Pack::Open(files_.set, id, table_, files_.sizes.contains(id) ? files_.sizes.at(id) : 0);
  }
  void Get(std::shared_ptr<StoreFile>& file) {
    FileId id{};
    StoreFileInfo info;
    (*this)(id, info);
    std::shared_ptr<StoreFile>& known = files_.store_files[id];
    if (!known) {
      known = std::make_shared<StoreFile>(FileLease(files_.set, {id, FileKind::kCells}, table_), std::move(info));
    }
    file = known;
  }

 private:
  KnownFiles& files_;
  TableId table_;
};

template <typename T>
std::shared_ptr<const T> KnownFiles::Read(TableId table, std::string_view bytes) {
  Decoder in(bytes);
  std::shared_ptr<const T> value;
  Reader(in, *this, table)(value);
  return value;
}

constexpr char kSchemaRow = 'S';
constexpr char kRegionRow = 'R';
constexpr char kSnapshotRow = 'N';
constexpr char kNoteRow = 'X';

std::string Fixed(auto number) {
  Encoder out;
  out.Fixed(static_cast<uint64_t>(number));
  return std::string(out.view());
}

// The items of two lists, without those at either end that both share.
template <typename T>
std::pair<std::span<const T>, std::span<const T>> Differing(std::span<const T> before, std::span<const T> after) {
  const auto same = std::ranges::mismatch(before, after).in1 - before.begin();
  before = before.subspan(same);
  after = after.subspan(same);
  while (!before.empty() && !after.empty() && before.back() == after.back()) {
    before = before.first(before.size() - 1);
    after = after.first(after.size() - 1);
  }
  return {before, after};
}

// The put or tombstone for a row of meta.
Entry MetaEntry(std::string_view row, std::optional<std::string_view> value) {
  Entry entry = Entry::Of(value ? EntryType::kPut : EntryType::kDeleteColumn, row);
  entry.marked = value.has_value();
  entry.value = value.value_or("");
  return entry;
}

template <typename T>
using Keyed = std::map<std::string, const T*>;

template <typename T>
void Report(std::string_view prefix, const Keyed<T>& before, const Keyed<T>& after,
            const std::function<void(const Entry&)>& changed) {
  for (const auto& [key, value] : before) {
    if (!after.contains(key)) changed(MetaEntry(std::string(prefix) + key, std::nullopt));
  }
  for (const auto& [key, value] : after) {
    if (before.contains(key) && before.at(key) == value) continue;
    Encoder out;
    Writer{out}(*value);
    changed(MetaEntry(std::string(prefix) + key, out.view()));
  }
}

void Check(bool sound, TableId table, std::string_view fault) {
  if (!sound) throw Error(Fault::kIo, "meta is damaged: table {} {}", static_cast<uint64_t>(table), fault);
}

void CheckSound(TableId table, const TableState& state) {
  Check(!state.schemas.empty(), table, "has no schema");
  for (const auto& schema : state.schemas) {
    Check(schema->layouts.size() == schema->info.families.size() && !schema->rows.retention.empty() &&
              std::ranges::none_of(schema->layouts, [](const auto& layout) { return layout.retention.empty(); }),
          table, "has a malformed schema");
  }
  Check(state.regions.empty() == (state.schema().info.parent == kRootNamespace), table, "lacks its regions");
  std::string_view boundary;
  for (const auto& region : state.regions) {
    const RowRange& rows = region->record->rows;
    Check(rows.start == boundary && rows.stop.empty() == (region == state.regions.back()), table,
          "has a gap or an overlap in its chain of regions");
    boundary = rows.stop;
  }
  for (const auto& [name, snapshot] : state.snapshots) CheckSound(table, snapshot->state);
}

}  // namespace

void ReportNote(std::string_view key, const Note* note, const std::function<void(const Entry&)>& changed) {
  const std::string row = kNoteRow + std::string(key);
  changed(note ? MetaEntry(row, Fixed(note->commit) + note->value) : MetaEntry(row, std::nullopt));
}

Notes TakeNotes(MetaRows& rows) {
  Notes notes;
  for (auto at = rows.lower_bound(std::string{kNoteRow}); at != rows.end() && at->first.starts_with(kNoteRow);) {
    Decoder in(at->second);
    notes[at->first.substr(1)] = {static_cast<Timestamp>(in.Fixed<uint64_t>()), std::string(in.rest())};
    at = rows.erase(at);
  }
  return notes;
}

void DiffMeta(TableId table, const TableState& before, const TableState& after,
              const std::function<void(const Entry&)>& changed) {
  const auto schemas = [](auto list) {
    Keyed<TableSchema> keyed;
    for (const auto& schema : list) keyed[Fixed(schema->since)] = schema.get();
    return keyed;
  };
  const auto regions = [](auto list) {
    Keyed<RegionRecord> keyed;
    for (const auto& region : list) keyed[Fixed(region->record->id)] = region->record.get();
    return keyed;
  };
  const auto snapshots = [](const TableState& state) {
    Keyed<Snapshot> keyed;
    for (const auto& [name, snapshot] : state.snapshots) keyed[name] = snapshot.get();
    return keyed;
  };
  const auto [old_schemas, new_schemas] = Differing(std::span(before.schemas), std::span(after.schemas));
  const auto [old_regions, new_regions] = Differing(std::span(before.regions), std::span(after.regions));
  Report(kSchemaRow + Fixed(table), schemas(old_schemas), schemas(new_schemas), changed);
  Report(kRegionRow + Fixed(table), regions(old_regions), regions(new_regions), changed);
  Report(kSnapshotRow + Fixed(table), snapshots(before), snapshots(after), changed);
}

std::map<TableId, TableState> DecodeMeta(const MetaRows& rows, const std::shared_ptr<FileSet>& files,
                                         const FileSizes& sizes) {
  std::map<TableId, TableState> tables;
  KnownFiles reader{files, sizes};
  for (const auto& [row, value] : rows) {
    Decoder key(row);
    const uint8_t kind = key.Byte();
    const auto table = static_cast<TableId>(key.Fixed<uint64_t>());
    TableState& state = tables[table];
    if (kind == kSchemaRow) {
      state.schemas.push_back(reader.Read<TableSchema>(table, value));
    } else if (kind == kRegionRow) {
      state.regions.push_back(reader.Read<Region>(table, value));
    } else if (kind == kSnapshotRow) {
      state.snapshots.emplace(key.rest(), reader.Read<Snapshot>(table, value));
    } else {
      Decoder::Fail();
    }
  }
  for (auto& [table, state] : tables) {
    std::ranges::sort(state.schemas, {}, [](const auto& schema) { return schema->since; });
    std::ranges::sort(state.regions, {},
                      [](const auto& region) { return std::string_view(region->record->rows.start); });
    CheckSound(table, state);
  }
  return tables;
}

MetaRows EncodeMeta(const TableStates& tables) {
  MetaRows rows;
  for (const auto& [table, state] : tables) {
    DiffMeta(table, {}, *state, [&](const Entry& entry) { rows.emplace(entry.row, entry.value); });
  }
  return rows;
}

std::shared_ptr<StoreFile> WriteMetaFile(const TableStates& tables, const std::shared_ptr<FileSet>& files,
                                         const Notes& notes) {
  MetaRows rows = EncodeMeta(tables);
  for (const auto& [key, note] : notes) {
    ReportNote(key, &note, [&](const Entry& entry) { rows.emplace(entry.row, entry.value); });
  }
  return WriteMetaFile(rows, files);
}

std::shared_ptr<StoreFile> WriteMetaFile(const MetaRows& rows, const std::shared_ptr<FileSet>& files) {
  FileWriter writer(files, kMetaTable, {}, Compression::kZstd);
  for (const auto& [row, value] : rows) writer.Add(MetaEntry(row, value));
  return writer.Finish();
}

MetaRows ReadMetaFile(const StoreFile& file) {
  MetaRows rows;
  const RowRange all;
  FileCursor cursor(file, all, FileCursor::Caching::kBypass);
  for (cursor.Seek({}); cursor.entry(); cursor.Next()) rows.emplace(cursor.entry()->row, cursor.entry()->value);
  return rows;
}

}  // namespace cellfs
