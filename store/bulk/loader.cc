#include "store/bulk/loader.h"

#include <algorithm>
#include <ranges>

#include "store/bulk/pending_column.h"
#include "store/core/planner.h"

namespace cellfs {
namespace {

// One family in one region.
struct Lane {
  const FamilyLayout& layout;
  bool must_read = false;
  bool must_read_with_attributes = false;

  // Places a plain write after the timestamp `to_pass` and all that the cell has, and gives it the cell's attributes.
  void MakeNewest(Entry& put, const ViewBasis& basis, const Region& region, Timestamp to_pass,
                  std::string& buffer) const {
    put.marked = true;
    if (put.attributes.empty() ? must_read : must_read_with_attributes) {
      if (const auto newest = basis.Reader(region).Newest(put.row, layout, put.qualifier)) {
        Attributes attributes = newest->attributes;
        attributes.mtime_ns = DecodeAttributes(put.attributes).mtime_ns;
        put.attributes = buffer = EncodeAttributes(attributes);
        to_pass = std::max(to_pass, newest->timestamp);
      }
    }
    if (to_pass > basis.point.now) put.timestamp = After(to_pass, Duration(put.sequence.step + 1));
  }
};

}  // namespace

Loader::Loader(Core& core, Upkeep& upkeep, std::shared_ptr<Table> table)
    : core_(core),
      upkeep_(upkeep),
      table_(std::move(table)),
      spool_(core.files(), table_->id(),
             {core.options().import_buffer_bytes, core.spooled_bytes, core.options().background}) {}

ImportFamily Loader::Use(const std::optional<Family>& family) {
  const auto name = [](const std::optional<Family>& it) { return it ? std::string_view(it->name) : ""; };
  const auto index = std::ranges::find(families_, name(family), name) - families_.begin();
  if (index == std::ssize(families_)) {
    families_.push_back(family);
    try {
      std::ignore = FutureSchema(core_.StateOf(*table_)->schema());
    } catch (const Error&) {
      families_.pop_back();
      throw;
    }
  }
  return static_cast<ImportFamily>(index);
}

void Loader::Add(ImportFamily family, const Entry& entry, ValueView value) {
  sets_access_ |= entry.timestamp != kAtCommit && !entry.attributes.empty();
  if (value.extents.empty() && value.tail.size() <= kMaxInlineSize) {
    spool_.Add(family, entry, value.tail);
    return;
  }
  Value fitted = Value::Copy(value);
  FitValue(fitted, table_->id(), core_.packs());
  for (const Extent& extent : fitted.extents) packs_.insert(extent.source);
  Entry chunked = entry;
  SetValue(chunked, fitted.view(), value_);
  spool_.Add(family, chunked, chunked.value);
}

void Loader::Prepare() {
  if (IsSmall()) return;
  // A change of access is counted before it commits.
  std::optional<TableLock> lock(std::in_place, *table_);
  const ViewBasis basis = core_.Present(table_->id());
  const std::optional<Assumed> assumed = Assume(basis);
  lock.reset();
  if (!assumed) return;
  WriteFiles(basis);
  assumed_ = assumed;
  // Most of what Stage must flush, while writers still run.
  upkeep_.flusher.FlushTable(table_->id());
}

void Loader::Stage(Batch& batch) {
  const ViewBasis basis = core_.Present(table_->id());
  CheckNotDropped(*basis.schema);
  const TableSchema schema = FutureSchema(*basis.schema);
  if (schema.info.families != basis.schema->info.families) {
    batch.Change(table_, [this](TableState& state, Timestamp commit) { ChangeSchema(state.EditSchema(commit)); });
  }
  if (IsSmall()) {
    Walk(basis, schema, [&](ImportFamily family, const Entry& entry) {
      batch.Add(table_.get(), LayoutOf(family, schema).id, entry, rows_change_);
    });
  } else {
    if (!assumed_ || assumed_ != Assume(basis)) WriteFiles(basis);
    StageFiles(batch);
  }
  if (sets_access_) ++table_->access_changes;
}

TableSchema Loader::FutureSchema(const TableSchema& schema) const {
  TableSchema future = schema;
  ChangeSchema(future);
  return future;
}

uint64_t Loader::CountRows() {
  if (!rows_) {
    const ViewBasis basis = core_.Present(table_->id());
    Walk(basis, FutureSchema(*basis.schema), [](ImportFamily, const Entry&) {});
  }
  return rows_.value();
}

const FamilyLayout& Loader::LayoutOf(ImportFamily family, const TableSchema& schema) const {
  const std::optional<Family>& used = families_.at(static_cast<size_t>(family));
  return used ? schema.Layout(used->name) : schema.rows;
}

void Loader::ChangeSchema(TableSchema& schema) const {
  if (alter_) alter_(schema);
  for (const std::optional<Family>& family : families_) {
    if (family && !schema.FindLayout(family->name)) schema.DeclareFamily(*family);
  }
}

std::optional<Loader::Assumed> Loader::Assume(const ViewBasis& basis) const {
  const TableSchema schema = FutureSchema(*basis.schema);
  Assumed assumed{table_->access_changes};
  for (size_t family = 0; family < families_.size(); ++family) {
    const FamilyLayout& layout = LayoutOf(static_cast<ImportFamily>(family), schema);
    assumed.families.emplace_back(layout.id, layout.retention.back().versions);
    for (const auto& region : basis.state->regions) {
      if (basis.Reader(*region).GreatestTimestamp(layout.id) > basis.point.now) return std::nullopt;
    }
  }
  return assumed;
}

void Loader::Walk(const ViewBasis& basis, const TableSchema& schema, const Sink& sink) {
  std::vector<Lane> lanes;
  lanes.reserve(families_.size());
  for (size_t family = 0; family < families_.size(); ++family) {
    lanes.push_back({LayoutOf(static_cast<ImportFamily>(family), schema)});
  }
  const Region* region = nullptr;
  std::string row;
  std::string inherited;
  last_plain_step_.reset();

  const auto emit = [&](Entry& entry, Timestamp to_pass) {
    const ImportFamily family = spooled::FamilyOf(entry);
    const Lane& lane = lanes[static_cast<size_t>(family)];
    entry.row = row;
    entry.qualifier.remove_prefix(spooled::kFamilyPrefix);
    if (entry.timestamp == kAtCommit && entry.type == EntryType::kPut) {
      last_plain_step_ = std::max(last_plain_step_.value_or(0), entry.sequence.step);
      lane.MakeNewest(entry, basis, *region, to_pass, inherited);
    }
    sink(family, entry);
  };

  uint64_t rows = 0;
  PendingColumn column;
  for (const auto input = spool_.Open(); input->entry(); input->Next()) {
    const Entry& entry = *input->entry();
    const bool new_row = !SameBytes(entry.row, row);
    const bool new_column = new_row || !column.Holds(entry);
    if (new_column) column.Drain(emit);
    if (new_row) {
      row = entry.row;
      ++rows;
      if (!region || region->record->rows.EndsBy(row)) {
        region = &basis.state->RegionOf(row);
        const RegionReader reader = basis.Reader(*region);
        for (Lane& lane : lanes) {
          lane.must_read = reader.PutMustRead(lane.layout.id, basis.point.now + 1, false);
          lane.must_read_with_attributes = reader.PutMustRead(lane.layout.id, basis.point.now + 1, true);
        }
      }
    }
    if (new_column && spool_.is_one_run() && spooled::IsEarliestInRun(entry)) {
      // It is alone in its column, as most are.
      Entry alone = entry;
      alone.sequence = {0, 0};
      emit(alone, alone.timestamp);
    } else {
      column.Add(entry, lanes[static_cast<size_t>(spooled::FamilyOf(entry))].layout.retention.back().versions);
    }
  }
  column.Drain(emit);
  rows_ = rows;
}

void Loader::WriteFiles(const ViewBasis& basis) {
  const TableSchema schema = FutureSchema(*basis.schema);
  // With room to grow before it must split again.
  const uint64_t part_bytes = RegionSizeOf(core_, schema) / 4 * 3;
  BlockOptions blocks = core_.options().blocks;
  std::optional<Crew> crew;
  if (core_.options().background) blocks.crew = &crew.emplace();
  parts_.clear();
  std::vector<FileWriter> writers;
  uint64_t added_bytes = 0;
  std::string row;
  const auto end_part = [&] {
    for (size_t family = 0; family < writers.size(); ++family) {
      if (auto file = writers[family].Finish())
        parts_.back().files.emplace_back(static_cast<ImportFamily>(family), file);
    }
    writers.clear();
    added_bytes = 0;
  };
  const auto begin_part = [&](const RowRange& rows) {
    end_part();
    parts_.push_back({rows});
    for (size_t family = 0; family < families_.size(); ++family) {
      writers.emplace_back(core_.files(), table_->id(), blocks,
                           LayoutOf(static_cast<ImportFamily>(family), schema).compression);
    }
  };
  Walk(basis, schema, [&](ImportFamily family, const Entry& entry) {
    if (!SameBytes(entry.row, row)) {
      row = entry.row;
      // What the writers still hold counts as if it did not compress.
      constexpr uint64_t kMostHeld = 512 << 10;
      uint64_t bytes = std::min(added_bytes, kMostHeld);
      for (const FileWriter& writer : writers) bytes += writer.size();
      if (parts_.empty() || parts_.back().rows.EndsBy(row)) {
        begin_part(basis.state->RegionOf(row).record->rows);
      } else if (bytes >= part_bytes) {
        begin_part({row, std::exchange(parts_.back().rows.stop, row)});
      }
    }
    writers[static_cast<size_t>(family)].Add(entry);
    added_bytes += entry.qualifier.size() + entry.value.size();
  });
  end_part();
}

void Loader::StageFiles(Batch& batch) {
  std::vector<std::shared_ptr<StoreFile>> files;
  for (const Part& part : parts_) {
    for (const auto& [family, file] : part.files) files.push_back(file);
  }
  core_.MakeDurable(files);
  // The files will hold later commits than all else in their regions, so nothing earlier may be left in memory.
  upkeep_.flusher.FlushTable(table_->id());
  for (const Part& part : parts_) {
    if (core_.StateOf(*table_)->RegionOf(part.rows.start).record->rows.start == part.rows.start) continue;
    upkeep_.partitioner.SplitLocked(table_, part.rows.start);
  }
  batch.NoteIngest(*table_, rows_change_);
  batch.NoteStep(last_plain_step_.value_or(0));
  batch.Change(table_, [this](TableState& state, Timestamp commit) { Install(state, commit); });
}

void Loader::Install(TableState& state, Timestamp commit) {
  for (const Part& part : parts_) {
    for (const auto& [family, file] : part.files) file->SetCommit(commit, last_plain_step_);
    // More than one if the region has split since the part was written.
    const size_t first = state.RegionIndex(part.rows.start);
    for (size_t index = first; index < state.regions.size(); ++index) {
      const auto before = state.regions[index]->record;
      if (part.rows.EndsBy(before->rows.start)) break;
      RegionRecord& record = state.EditRegion(*before).second;
      record.clock_floor = commit;
      if (rows_change_) record.rows_changed = commit;
      const bool whole = record.rows.Intersect(part.rows) == part.rows;
      for (const auto& [family, file] : part.files) {
        FileRef share = FileRef::Whole(file);
        if (!whole) share.rows = record.rows;
        std::vector<FileRef>& files = record.StoreFor(LayoutOf(family, state.schema()).id).files;
        files.insert(files.begin(), std::move(share));
      }
    }
  }
}

}  // namespace cellfs
