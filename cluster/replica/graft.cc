#include "cluster/replica/graft.h"

#include <algorithm>

#include "store/engine/frozen.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

void ClipFiles(std::vector<FileRef>& files, const RowRange& rows) {
  std::erase_if(files, [&](const FileRef& file) { return !Overlap(file.rows, rows); });
  for (FileRef& file : files) file.rows = file.rows.Intersect(rows);
}

}  // namespace

TableState Grafter::Hollow(const TableState& state) const {
  TableState hollow{{state.schemas.back()}, {Clip({}, {}, 0)}};
  for (const auto& [name, snapshot] : state.snapshots) {
    hollow.snapshots[name] = std::make_shared<Snapshot>(Snapshot{snapshot->taken, Hollow(snapshot->state)});
  }
  return hollow;
}

void Grafter::Graft(TableState& into, const TableState& from, const RowRange& rows, uint64_t epoch) const {
  Splice(into.regions, from.regions, rows, epoch);
  for (auto& [name, snapshot] : into.snapshots) {
    const auto known = from.snapshots.find(name);
    const bool same = known != from.snapshots.end() && known->second->taken == snapshot->taken;
    auto edited = std::make_shared<Snapshot>(*snapshot);
    Splice(edited->state.regions, (same ? known->second->state : Freeze(from, edited->state.schemas.back())).regions,
           rows, epoch);
    snapshot = std::move(edited);
  }
}

Parcel Grafter::Wrap(const TableState& state, const RowRange& rows, const std::function<void(FileId)>& needs) const {
  auto part = std::make_shared<TableState>(Hollow(state));
  Graft(*part, state, rows, 1);
  Parcel parcel{EncodeMeta({{state.schema().info.id, part}})};
  const auto note = [&](const FileLease& file, uint64_t size) {
    needs(file.id());
    if (FileName::Parse(file.name())->kind == FileKind::kPack) parcel.packs[file.id()] = size;
  };
  EachFile(*part, note);
  for (const auto& [name, snapshot] : part->snapshots) EachFile(snapshot->state, note);
  return parcel;
}

std::shared_ptr<const Region> Grafter::Clip(const RegionRecord& region, const RowRange& rows, uint64_t epoch) const {
  auto record = std::make_shared<RegionRecord>(region);
  record->id = static_cast<RegionId>(clock_.Tick());
  record->epoch = epoch;
  if (!Covers(rows, region.rows)) {
    record->rows = region.rows.Intersect(rows);
    for (Store& store : record->stores) {
      ClipFiles(store.files, record->rows);
      ClipFiles(store.history, record->rows);
    }
  }
  return std::make_shared<Region>(Region{std::move(record)});
}

void Grafter::Splice(Regions& into, const Regions& from, const RowRange& rows, uint64_t epoch) const {
  Regions spliced;
  const auto add = [&](std::shared_ptr<const Region> region) {
    if (!spliced.empty() && spliced.back()->record->elsewhere() && region->record->elsewhere()) {
      spliced.back() = Clip({}, {spliced.back()->record->rows.start, region->record->rows.stop}, 0);
    } else {
      spliced.push_back(std::move(region));
    }
  };
  const auto keep = [&](const RowRange& side) {
    for (const auto& region : into) {
      const RegionRecord& record = *region->record;
      if (Overlap(record.rows, side)) add(Covers(side, record.rows) ? region : Clip(record, side, record.epoch));
    }
  };
  if (!rows.start.empty()) keep({"", rows.start});
  for (const auto& region : from) {
    const RegionRecord& record = *region->record;
    if (!Overlap(record.rows, rows)) continue;
    if (record.elsewhere() && epoch != 0) {
      throw Error(Fault::kIo, "the region that begins at {} is missing",
                  Quoted(std::max(record.rows.start, rows.start)));
    }
    add(Clip(record, rows, epoch));
  }
  if (!rows.stop.empty()) keep({rows.stop, ""});
  into = std::move(spliced);
}

TableState Unwrap(const Parcel& parcel, const TableSchema& schema, const std::shared_ptr<FileSet>& files) {
  if (parcel.meta.empty()) return NewEntry(schema.info);
  auto tables = DecodeMeta(parcel.meta, files, parcel.packs);
  if (!tables.contains(schema.info.id)) Decoder::Fail();
  return std::move(tables.at(schema.info.id));
}

std::shared_ptr<FileSet> InertFiles() { return std::make_shared<FileSet>(nullptr, SystemTime, 0); }

std::vector<RowRange> Portions(const TableState& state, const RowRange& rows) {
  constexpr size_t kMostPortions = 16;
  const size_t first = state.RegionIndex(rows.start);
  const size_t last = rows.stop.empty() ? state.regions.size() - 1 : state.RegionIndex(rows.stop);
  const size_t step = ((last - first) / kMostPortions) + 1;
  std::vector<RowRange> portions{rows};
  for (size_t index = first + step; index <= last; index += step) {
    const std::string& start = state.regions[index]->record->rows.start;
    if (rows.EndsBy(start)) break;
    portions.back().stop = start;
    portions.push_back({start, rows.stop});
  }
  return portions;
}

}  // namespace cellfs
