#include "cluster/regionserver/reads.h"

#include <array>

#include "cluster/protocol/scan_items.h"

namespace cellfs {
namespace {

using region_call::CellKey;
using region_call::ScanBatch;

// Many scans want one row. Batches grow for those that go on.
constexpr size_t kFirstBatch = 32 << 10;
constexpr size_t kLargestBatch = 512 << 10;

CellKey KeyOf(const ScannedCell& cell) {
  return {{std::string(cell.family), std::string(cell.qualifier)}, cell.timestamp};
}

bool Follows(const ScannedCell& cell, const CellKey& key, bool all_versions) {
  const auto order = std::tie(cell.family, cell.qualifier) <=> std::tie(key.column.family, key.column.qualifier);
  return order > 0 || (order == 0 && all_versions && cell.timestamp < key.timestamp);
}

}  // namespace

template <typename Rows>
ViewBasis Reads::BasisOf(const region_call::Source& source, const Rows& rows, Pin pin) {
  const ServedRows::Pass pass = replica_.served().Enter(source.table, rows);
  ViewBasis basis = Choose(source, pin);
  // Nobody may see a write that a crash could still take back, nor read at a time after the lease.
  replica_.core().log().Flush();
  if (!life_.HasLease()) life_.CheckWell();
  return basis;
}

ViewBasis Reads::Choose(const region_call::Source& source, Pin pin) {
  Engine& engine = replica_.engine();
  if (const auto* past = std::get_if<PastTime>(&source.moment)) life_.Await(past->time);
  if (source.pinned) life_.Await(*source.pinned);
  if (!std::holds_alternative<Present>(source.moment)) return engine.Basis(source.table, source.moment);
  if (source.pinned) {
    try {
      return engine.Basis(source.table, PastTime{*source.pinned});
    } catch (const Error& error) {
      if (error.fault() != Fault::kOutOfRange) throw;
    }
  }
  if (pin == Pin::kNo || source.table == kMetaTable) return engine.Basis(source.table, Present{});
  ViewBasis basis;
  replica_.core().Pause([&](const Core::Still&) { basis = engine.Basis(source.table, Present{}); });
  return basis;
}

region_call::Description Reads::operator()(const region_call::Describe& call) {
  ViewBasis basis = BasisOf(call.source, std::span(&call.rows, 1), Pin::kYes);
  // Regions that came from other servers remember that for themselves.
  for (const auto& region : basis.state->regions) {
    basis.rows_changed = std::max(basis.rows_changed, std::min(region->record->rows_changed, basis.point.now));
  }
  const auto view = MakeView(std::move(basis));
  return {view->info(), view->time(), view->last_change(), view->AsDirectory()};
}

std::vector<RegionSummary> Reads::operator()(const region_call::GetRegions& call) {
  std::vector<RegionSummary> regions =
      call.source ? SummarizeRegions(BasisOf(*call.source, call.rows)) : SummarizeRegions(replica_.core());
  const auto following = replica_.following();
  const auto self = following->layout.servers.find(replica_.server());
  if (self == following->layout.servers.end()) throw Error(Fault::kTryAgain, "the server has no assignment");
  for (RegionSummary& region : regions) region.info.server = self->second.name;
  return regions;
}

std::optional<Version> Reads::operator()(const region_call::GetNewest& call) {
  return MakeView(BasisOf(call.source, call.row))->Get(call.row, call.column);
}

std::vector<Version> Reads::operator()(const region_call::GetVersions& call) {
  return MakeView(BasisOf(call.source, call.row))->Versions(call.row, call.column);
}

std::optional<Directory> Reads::operator()(const region_call::GetDirectory& call) {
  return MakeView(BasisOf(call.source, call.row))->GetDirectory(call.row, call.family);
}

std::vector<Column> Reads::operator()(const region_call::GetColumns& call) {
  return MakeView(BasisOf(call.source, std::array{RowsOf(call.spec)}))->Columns(call.spec, call.most);
}

std::string_view Reads::operator()(const region_call::ReadChunk& call) {
  constexpr uint32_t kLargestRead = 4 << 20;
  if (call.size > kLargestRead || call.offset > call.chunk.size || call.size > call.chunk.size - call.offset) {
    throw Error(Fault::kInvalid, "a read of a chunk is out of its bounds");
  }
  buffer_.Clear();
  const std::span out(buffer_.Extend(call.size), call.size);
  // An open file may still read a value that no region names any more.
  const FileName name{call.pack, FileKind::kPack};
  ReadFromPack(replica_.core().files()->disk(), name.ToString(), call.chunk, call.offset, out);
  return buffer_.view();
}

ScanBatch Reads::operator()(const region_call::OpenScan& call) {
  scan_.reset();
  const std::array rows{RowsOf(call.spec)};
  ViewBasis basis = BasisOf(call.source, rows, Pin::kYes);
  OpenedScan scan{call.source.table, rows.front(), call.spec, basis.point.now};
  if (call.raw) {
    scan.raw_scanner = MakeRawScanner(std::move(basis), call.spec);
  } else {
    scan.scanner = MakeScanner(std::move(basis), call.spec);
  }
  scan.resume = call.resume;
  scan.batch_bytes = kFirstBatch;
  scan_ = std::move(scan);
  return NextBatch();
}

ScanBatch Reads::operator()(const region_call::ContinueScan& call) {
  if (!scan_) throw Error(Fault::kInvalid, "no scan is open");
  scan_->within_row &= !call.skip_row;
  scan_->batch_bytes = std::min(4 * scan_->batch_bytes, kLargestBatch);
  return NextBatch();
}

ScanBatch Reads::NextBatch() {
  buffer_.Clear();
  ScanBatch batch{.time = scan_->time};
  try {
    if (scan_->scanner) {
      FillWithRows(batch);
    } else {
      FillWithEntries(batch);
    }
  } catch (const Error&) {
    const OpenedScan failed = *std::exchange(scan_, std::nullopt);
    // The rows' new server may have let go of the files.
    std::ignore = replica_.served().Enter(failed.table, std::span(&failed.rows, 1));
    throw;
  }
  batch.items = buffer_.view();
  if (batch.last) scan_.reset();
  return batch;
}

void Reads::FillWithRows(ScanBatch& batch) {
  OpenedScan& scan = *scan_;
  Scanner& scanner = *scan.scanner;
  ScanItemWriter out(buffer_, packs_);
  const bool keys_only = scan.spec.detail == ScanDetail::kRowKeys;
  while (buffer_.size() < scan.batch_bytes) {
    if (!std::exchange(scan.within_row, false)) {
      const std::optional<std::string_view> row = scanner.NextRow();
      batch.last = !row;
      if (!row) return;
      if (scan.resume && scan.resume->first != row) scan.resume.reset();
      if (!scan.resume) out.Row(*row, keys_only ? scanner.RowAttributes() : Attributes());
    }
    while (const ScannedCell* cell = keys_only ? nullptr : scanner.NextCell()) {
      if (scan.resume && !Follows(*cell, scan.resume->second, scan.spec.all_versions)) continue;
      out.Cell(*cell, EntryType::kPut, scan.spec.detail);
      // Whole rows where they are small, so that few have to be resumed.
      if (buffer_.size() < 2 * scan.batch_bytes) continue;
      scan.within_row = true;
      batch.within_row = KeyOf(*cell);
      return;
    }
  }
}

void Reads::FillWithEntries(ScanBatch& batch) {
  OpenedScan& scan = *scan_;
  ScanItemWriter out(buffer_, packs_);
  while (const RawCell* cell = scan.raw_scanner->Next()) {
    if (cell->row != scan.raw_row) out.Row(scan.raw_row = cell->row);
    out.Cell(*cell, cell->type, ScanDetail::kValues);
    if (buffer_.size() < scan.batch_bytes) continue;
    batch.within_row = KeyOf(*cell);
    return;
  }
  batch.last = true;
}

}  // namespace cellfs
