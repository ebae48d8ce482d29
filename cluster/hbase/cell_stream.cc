#include "cluster/hbase/cell_stream.h"

#include <algorithm>

#include "cluster/hbase/wire/exceptions.h"
#include "cluster/hbase/wire/fields.h"
#include "cluster/hbase/wire/multi.h"
#include "store/model/interruption.h"

namespace cellfs::hbase {
namespace {

constexpr uint64_t kReplyBytes = 2 << 20;
constexpr size_t kMostHeldBytes = 4 << 20;
// A listing takes one page of keys and goes away. Whoever stays gets more with each call.
constexpr uint64_t kKeysPerPage = 256;
constexpr uint64_t kMostResults = 1 << 20;
// A longer scan would push other applications' blocks out of HBase's cache.
constexpr uint64_t kMostCachedRows = 1000;

uint64_t FirstResults(ScanDetail detail) {
  if (detail == ScanDetail::kValues) return kMostResults;
  return detail == ScanDetail::kRowKeys ? kKeysPerPage : 4;
}

}  // namespace

CellStream::CellStream(Regions& regions, RowRange rows, Query query, Options options)
    : regions_(regions),
      rows_(std::move(rows)),
      query_(std::move(query)),
      options_(options),
      results_per_call_(FirstResults(options.detail)) {
  if (options_.detail != ScanDetail::kValues) query_.filters.push_back(KeysOnly());
}

CellStream::~CellStream() {
  if (!scanner_) return;
  try {
    Message request;
    request.Number(pb::ScanRequest::kScanner, scanner_->id).Number(pb::ScanRequest::kClose, 1);
    regions_.servers().Call(scanner_->server, Service::kClient, "Scan", request, Within(std::chrono::seconds(1)));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its lease will end
  }
}

bool CellStream::Fill() {
  if (ready_ > 0) {
    cells_.erase(cells_.begin(), cells_.begin() + static_cast<ptrdiff_t>(ready_));
    // A row that is held back began in the last reply.
    owners_.erase(owners_.begin(), owners_.end() - (cells_.empty() ? 0 : 1));
    next_ = ready_ = 0;
  }
  while (ready_ == 0 && !over_) {
    Interruption::Check();
    Retry(regions_.servers().patience(), [&](Deadline deadline) { Fetch(deadline); });
  }
  return ready_ > 0;
}

void CellStream::Fetch(Deadline deadline) {
  try {
    if (!scanner_) {
      Take(Open(deadline));
      return;
    }
    Message request = Request();
    request.Number(pb::ScanRequest::kScanner, scanner_->id).Number(pb::ScanRequest::kSequence, ++scanner_->sequence);
    Take(regions_.servers().Call(scanner_->server, Service::kClient, "Scan", request, ForOneAttempt(deadline)));
  } catch (const NoSuchFamily&) {
    const auto is_first = [&](const ColumnFilter& column) { return column.family == query_.columns.front().family; };
    if (query_.columns.empty() || !std::ranges::all_of(query_.columns, is_first)) throw;
    over_ = true;
  } catch (const Error& error) {
    if (error.fault() != Fault::kInterrupted) scanner_.reset();
    cells_.clear();
    owners_.clear();
    throw;
  }
}

Reply CellStream::Open(Deadline deadline) {
  Message scan = EncodeScan(rows_, query_);
  scan.Number(pb::Scan::kResultSize, kReplyBytes)
      .Number(pb::Scan::kCacheBlocks, rows_.IsOneRow() || options_.rows.value_or(UINT64_MAX) <= kMostCachedRows);
  if (options_.detail == ScanDetail::kCellKeys) scan.Number(pb::Scan::kBatch, kKeysPerPage);
  const RowPlace first{rows_.start, rows_.reverse && (!rows_.include_start || rows_.start.empty())};
  return regions_.Visit(first, deadline, [&](const Region& region) {
    Message request = Request();
    request.Add(pb::ScanRequest::kRegion, RegionNamed(region.name))
        .Add(pb::ScanRequest::kScan, scan)
        .Number(pb::ScanRequest::kSequence, 0);
    Reply reply = regions_.servers().Call(*region.server, Service::kClient, "Scan", request, ForOneAttempt(deadline));
    scanner_ = {.server = *region.server, .beyond = rows_.reverse ? region.start : region.stop};
    return reply;
  });
}

Message CellStream::Request() const {
  Message request;
  request.Number(pb::ScanRequest::kResults, results_per_call_)
      .Number(pb::ScanRequest::kPartials, 1)
      .Number(pb::ScanRequest::kHeartbeats, 1);
  if (options_.rows) {
    const uint64_t left = *options_.rows - rows_begun_ + (within_row_ ? 1 : 0);
    if (left <= INT32_MAX) request.Number(pb::ScanRequest::kRowLimit, left);
  }
  return request;
}

void CellStream::Take(Reply reply) {
  const Fields fields(reply.message);
  const std::optional<uint64_t> more_in_region = fields.FindNumber(pb::ScanResponse::kMoreInRegion);
  if (!more_in_region) throw Error(Fault::kTryAgain, "the server has closed the scanner");
  scanner_->id = fields.FindNumber(pb::ScanResponse::kScanner).value_or(scanner_->id);
  results_per_call_ = std::min(results_per_call_ * 4, kMostResults);
  if (!reply.cells.empty()) {
    DecodeCells(reply.cells, cells_);
    owners_.push_back(std::move(reply.owner));
    SkipRepeats();
  }
  const bool more = fields.FindNumber(pb::ScanResponse::kMore) != 0;
  const bool ended = !more || more_in_region == 0;
  // A heartbeat without cells says nothing of the row before it.
  const bool whole = fields.FindNumber(pb::ScanResponse::kPartial) == 0;
  MakeReady(ended || whole || options_.detail == ScanDetail::kRowKeys);
  if (more && ended) LeaveRegion();
  if (ended) scanner_.reset();
  const bool enough = options_.rows && rows_begun_ >= *options_.rows + (within_row_ ? 1 : 0);
  over_ |= !more || enough || (rows_.IsOneRow() && !rows_.include_start);
}

// A new scanner begins a row again.
void CellStream::SkipRepeats() {
  if (!within_row_) return;
  const KeyValue last{rows_.start, within_row_->column.family, within_row_->column.qualifier, within_row_->timestamp,
                      within_row_->type};
  const auto compare = query_.versions == 1 ? CompareColumns : CompareKeys;
  const auto is_new = [&](const KeyValue& cell) { return cell.row != last.row || std::is_gt(compare(cell, last)); };
  cells_.erase(cells_.begin(), std::ranges::find_if(cells_, is_new));
  if (cells_.empty()) owners_.clear();
}

void CellStream::MakeReady(bool row_is_whole) {
  if (cells_.empty()) return;
  ready_ = cells_.size();
  if (!row_is_whole && options_.detail == ScanDetail::kValues) {
    size_t first = ready_;
    size_t bytes = 0;
    for (; first > 0 && cells_[first - 1].row == cells_.back().row; --first) bytes += cells_[first - 1].EncodedSize();
    const bool begun = within_row_ && cells_.back().row == rows_.start;
    if (bytes <= kMostHeldBytes && !begun) ready_ = first;
  }
  if (ready_ == 0) return;
  if (options_.rows) {
    std::optional<std::string_view> row;
    if (within_row_) row = rows_.start;
    for (const KeyValue& cell : std::span(cells_).first(ready_))
      rows_begun_ += std::exchange(row, cell.row) != cell.row;
  }
  const KeyValue& last = cells_[ready_ - 1];
  within_row_.reset();
  if (!row_is_whole && ready_ == cells_.size()) {
    within_row_ = {{std::string(last.family), std::string(last.qualifier)}, last.timestamp, last.type};
  }
  rows_.start = last.row;
  rows_.include_start = within_row_.has_value();
}

void CellStream::LeaveRegion() {
  const std::string& beyond = scanner_->beyond;
  const bool is_last = rows_.reverse
                           ? beyond <= rows_.stop
                           : !rows_.stop.empty() && (rows_.include_stop ? beyond > rows_.stop : beyond >= rows_.stop);
  over_ = beyond.empty() || is_last;
  within_row_.reset();
  rows_.start = beyond;
  rows_.include_start = !rows_.reverse;
}

}  // namespace cellfs::hbase
