#include "store/upkeep/partitioner.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {
namespace {

double BlockBytes(const FileRef& file, const RowRange& rows) {
  uint64_t bytes = 0;
  file.file->EachBlock(file.rows.Intersect(rows), [&](const IndexedBlock& block) { bytes += block.handle.size; });
  return static_cast<double>(bytes);
}

// The share of `files` that lies in `rows`, and not in `other_rows`.
std::vector<FileRef> Clip(std::span<const FileRef> files, const RowRange& rows, const RowRange& other_rows) {
  std::vector<FileRef> clipped;
  for (const FileRef& file : files) {
    FileCursor cursor(*file.file, file.rows);
    cursor.Seek({});
    const std::string first_row(cursor.entry() ? cursor.entry()->row : "");
    cursor.Seek({rows.start});
    if (!cursor.entry() || rows.EndsBy(cursor.entry()->row)) continue;
    FileRef& share = clipped.emplace_back(file);
    if (rows.Contains(first_row) && rows.Contains(cursor.RowBefore(std::nullopt).value_or(""))) continue;
    share.rows = file.rows.Intersect(rows);
    const double own = BlockBytes(file, rows);
    share.bytes = static_cast<uint64_t>(static_cast<double>(file.bytes) * own / (own + BlockBytes(file, other_rows)));
  }
  return clipped;
}

RegionRecord Daughter(const RegionRecord& parent, const RowRange& rows, const RowRange& other_rows) {
  RegionRecord daughter = parent;
  daughter.rows = rows;
  for (Store& store : daughter.stores) {
    store.files = Clip(store.files, rows, other_rows);
    store.history = Clip(store.history, rows, other_rows);
  }
  return daughter;
}

RegionRecord Join(RegionRecord joined, const RegionRecord& next) {
  joined.rows.stop = next.rows.stop;
  for (const auto time :
       {&RegionRecord::flushed, &RegionRecord::clock_floor, &RegionRecord::horizon, &RegionRecord::rows_changed}) {
    joined.*time = std::max(joined.*time, next.*time);
  }
  joined.epoch = std::max(joined.epoch, next.epoch);
  for (const Store& added : next.stores) {
    Store& store = joined.StoreFor(added.family);
    store.compacted = std::min(store.compacted, added.compacted);
    // Either side keeps its own order, and that is all that matters to any one row.
    store.files.insert(store.files.end(), added.files.begin(), added.files.end());
    store.history.insert(store.history.end(), added.history.begin(), added.history.end());
    std::ranges::stable_sort(store.history, {}, &FileRef::needed_before);
  }
  return joined;
}

}  // namespace

void Partitioner::Split(const std::shared_ptr<Table>& table, std::string_view row) {
  CheckRowKey(row);
  FlushRegionsOf(table->id(), row, row);
  const TableLock lock(*table);
  SplitLocked(table, row);
}

void Partitioner::SplitLocked(const std::shared_ptr<Table>& table, std::string_view row) {
  FlushRegionsOf(table->id(), row, row);
  while (true) {
    const auto parent = core_.StateOf(*table)->RegionOf(row).record;
    if (parent->rows.start == row) return;
    const RowRange left{parent->rows.start, std::string(row)};
    const RowRange right{std::string(row), parent->rows.stop};
    if (Replace(table, {parent}, {Daughter(*parent, left, right), Daughter(*parent, right, left)})) {
      ++splits_;
      return;
    }
  }
}

void Partitioner::SplitAll(const std::shared_ptr<Table>& table) {
  std::vector<std::string> middles;
  flusher_.FlushTable(table->id());
  for (const auto state = core_.StateOf(*table); const auto& region : state->regions) {
    if (auto middle = Middle(*region->record)) middles.push_back(std::move(*middle));
  }
  if (middles.empty()) {
    throw Error(Fault::kInvalid, "no region has two rows to split between").WithRemedy("name a row: split ROW");
  }
  for (const std::string& middle : middles) Split(table, middle);
}

void Partitioner::Merge(const std::shared_ptr<Table>& table, std::string_view row) {
  const TableLock lock(*table);
  while (true) {
    const auto state = core_.StateOf(*table);
    if (state->regions.size() == 1) throw Error(Fault::kInvalid, "the table has only one region");
    size_t first = state->RegionIndex(row);
    if (first > 0 && (state->regions[first]->record->rows.start == row || first + 1 == state->regions.size())) --first;
    const Region& left = *state->regions[first];
    const Region& right = *state->regions[first + 1];
    if (!left.memstores.empty() || !right.memstores.empty()) {
      FlushRegionsOf(table->id(), left.record->rows.start, right.record->rows.start);
    } else if (Replace(table, {left.record, right.record}, {Join(*left.record, *right.record)})) {
      return;
    }
  }
}

std::optional<std::string> Partitioner::Middle(const RegionRecord& region) {
  // Samples of the index, each standing for the bytes before it. A small file has too few blocks for that.
  constexpr uint64_t kSmallFile = 16 << 10;
  const uint64_t sample_bytes = region.LiveBytes() / 256;
  std::map<std::string, uint64_t> samples;
  std::optional<std::string> first_row;
  uint64_t total = 0;
  const auto add_sample = [&](std::string_view row, uint64_t bytes) {
    samples[std::string(row)] += bytes;
    total += bytes;
  };
  for (const Store& store : region.stores) {
    for (const FileRef& file : store.files) {
      FileCursor cursor(*file.file, file.rows);
      cursor.Seek({});
      if (!cursor.entry()) continue;
      if (!first_row || cursor.entry()->row < *first_row) first_row = cursor.entry()->row;
      if (file.bytes <= kSmallFile) {
        for (; cursor.entry(); cursor.Next())
          add_sample(cursor.entry()->row, 1 + (file.file->info().size / file.summary().entries));
        continue;
      }
      uint64_t bytes = 0;
      file.file->EachBlock(file.rows, [&](const IndexedBlock& block) {
        bytes += block.handle.size;
        if (bytes <= sample_bytes || !file.rows.Contains(block.last_row)) return;
        add_sample(block.last_row, std::exchange(bytes, 0));
      });
      add_sample(cursor.RowBefore(std::nullopt).value_or(""), bytes);
    }
  }
  std::optional<std::string> middle;
  uint64_t before = 0;
  for (const auto& [row, bytes] : samples) {
    if (middle && before + (bytes / 2) > total / 2) break;
    if (row > first_row) middle = row;
    before += bytes;
  }
  return middle;
}

void Partitioner::FlushRegionsOf(TableId table, std::string_view first_row, std::string_view second_row) {
  flusher_.Flush([&](TableId other, const Region& region) {
    return other == table && (region.record->rows.Contains(first_row) || region.record->rows.Contains(second_row));
  });
}

bool Partitioner::Replace(const std::shared_ptr<Table>& table, const Records& before, std::vector<RegionRecord> after) {
  std::vector<std::shared_ptr<const Region>> regions;
  for (RegionRecord& record : after) {
    record.id = static_cast<RegionId>(core_.clock().Tick());
    regions.push_back(std::make_shared<Region>(Region{std::make_shared<RegionRecord>(std::move(record))}));
  }
  bool unchanged = false;
  core_.Commit(table, [&](TableState& state, Timestamp) {
    const auto first = state.regions.begin() + static_cast<ptrdiff_t>(state.RegionIndex(before.front()->rows.start));
    const auto last = first + std::ssize(before);
    unchanged =
        std::ranges::equal(first, last, before.begin(), before.end(), {}, [](const auto& it) { return it->record; });
    if (unchanged) state.regions.insert(state.regions.erase(first, last), regions.begin(), regions.end());
  });
  return unchanged;
}

uint64_t RegionSizeOf(const Core& core, const TableSchema& schema) {
  return std::min(schema.info.settings.region_size, core.options().largest_region_bytes);
}

}  // namespace cellfs
