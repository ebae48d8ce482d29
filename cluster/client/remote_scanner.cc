#include "cluster/client/remote_scanner.h"

#include "cluster/client/remote_values.h"
#include "cluster/protocol/scan_items.h"

namespace cellfs {
namespace {

using region_call::ContinueScan;

class RemoteScanner final : public Scanner {
 public:
  RemoteScanner(std::shared_ptr<RemoteSource> source, ScanSpec spec, bool raw)
      : source_(std::move(source)),
        router_(*source_->router()),
        packs_(source_->router(), source_->table(), row_view_),
        spec_(std::move(spec)),
        raw_(raw),
        rows_left_(spec_.stop && *spec_.stop <= spec_.start ? 0 : spec_.limit.value_or(UINT64_MAX)),
        rest_(RowsOf(spec_)) {}

  std::optional<std::string_view> NextRow() override {
    while (rows_left_ > 0) {
      while (!items_.done() && !items_.at_row()) items_.Cell(packs_);
      if (!items_.done()) {
        --rows_left_;
        has_row_ = true;
        return row_view_ = row_ = items_.Row(attributes_);
      }
      within_row_.reset();
      if (!Fetch()) rows_left_ = 0;
    }
    items_ = ScanItemReader();
    within_row_.reset();
    return std::nullopt;
  }

  RawCell* NextCell() override {
    while (items_.done() && within_row_) Fetch();
    if (items_.done() || items_.at_row()) return nullptr;
    RawCell& cell = items_.Cell(packs_);
    if (cell.value.extents.empty()) return &cell;
    extents_.assign(cell.value.extents.begin(), cell.value.extents.end());
    packs_.Follow({std::string(cell.family), std::string(cell.qualifier)}, cell, extents_);
    cell.value.extents = extents_;
    return &cell;
  }

  Attributes RowAttributes() override {
    if (spec_.detail == ScanDetail::kRowKeys) return attributes_;
    const region_call::GetDirectory call{source_->For(RangeOfRow(row_)), row_};
    const auto ask = [&](const Router::Location& location) { return router_.Ask(location.server, call); };
    return router_.AtRow(source_->table(), {row_}, ask).value_or(Directory()).attributes;
  }

  [[nodiscard]] std::string_view row() const { return row_; }

 private:
  // False at the end.
  bool Fetch() {
    if (line_ && Continue()) return true;
    if (part_done_) {
      if (spec_.reverse ? part_.start <= rest_.start : part_.stop == rest_.stop) return false;
      (spec_.reverse ? rest_.stop : rest_.start) = spec_.reverse ? part_.start : part_.stop;
    } else if (has_row_) {
      const RowRange row = RangeOfRow(row_);
      (spec_.reverse ? rest_.stop : rest_.start) = spec_.reverse == within_row_.has_value() ? row.stop : row.start;
      if (rest_.EndsBy(rest_.start)) return false;
    }
    Open();
    return true;
  }

  // False if the server's side of the scan is lost.
  bool Continue() {
    try {
      if (!std::exchange(asked_ahead_, false)) router_.Send(*line_, ContinueScan{.skip_row = !within_row_});
      Take(router_.Receive<ContinueScan>(*line_));
      // A scan that has come this far will go on, so the server makes the next batch while this one is read.
      asked_ahead_ = line_ && !within_row_;
      if (asked_ahead_) AskAhead();
      return true;
    } catch (const Error& error) {
      line_.reset();
      if (!IsPassing(error)) throw;
      if (raw_) throw Error(Fault::kStale, "the rows moved while their raw entries were read: {}", error.what());
      return false;
    }
  }

  void AskAhead() {
    try {
      router_.Send(*line_, ContinueScan());
    } catch (const Error&) {
      line_.reset();
    }
  }

  void Open() {
    const RowPlace place{spec_.reverse ? rest_.stop : rest_.start, spec_.reverse};
    router_.AtRow(source_->table(), place, [&](const Router::Location& location) {
      const RowRange part = rest_.Intersect({location.start, location.stop});
      // A limited scan seldom reaches a second server.
      if (part != rest_ && !spec_.limit) source_->PinTogether(rest_);
      region_call::OpenScan call{source_->For(part), WithRows(spec_, part), raw_};
      if (within_row_) call.resume.emplace(row_, *within_row_);
      if (spec_.limit) call.spec.limit = std::max(rows_left_, rows_left_ + (within_row_ ? 1 : 0));
      RpcLine line(router_.rpc(), location.server);
      const region_call::ScanBatch batch = router_.Ask(line, call);
      source_->Pin(part, batch.time);
      part_ = part;
      has_row_ = within_row_.has_value();
      asked_ahead_ = false;
      line_.emplace(std::move(line));
      Take(batch);
    });
  }

  void Take(const region_call::ScanBatch& batch) {
    bytes_ = batch.items;
    items_ = ScanItemReader(bytes_);
    within_row_ = batch.within_row;
    part_done_ = batch.last;
    line_->set_occupied(!batch.last);
    if (batch.last) line_.reset();
  }

  std::shared_ptr<RemoteSource> source_;
  Router& router_;
  std::string row_;
  std::string_view row_view_;
  RemotePacks packs_;
  ScanSpec spec_;
  bool raw_;
  uint64_t rows_left_;

  RowRange rest_;  // From where the present part was opened to the scan's end.
  RowRange part_;
  bool part_done_ = false;
  bool has_row_ = false;  // Of this part.
  std::optional<RpcLine> line_;
  bool asked_ahead_ = false;

  std::string bytes_;
  ScanItemReader items_;
  std::optional<region_call::CellKey> within_row_;
  Attributes attributes_;
  std::vector<Extent> extents_;
};

class RemoteRawScanner final : public RawScanner {
 public:
  RemoteRawScanner(std::shared_ptr<RemoteSource> source, const ScanSpec& spec)
      : rows_(std::move(source), {.start = spec.start, .stop = spec.stop}, true) {}

  const RawCell* Next() override {
    do {
      if (RawCell* cell = rows_.NextCell()) {
        cell->row = rows_.row();
        return cell;
      }
    } while (rows_.NextRow());
    return nullptr;
  }

 private:
  RemoteScanner rows_;
};

}  // namespace

std::unique_ptr<Scanner> MakeRemoteScanner(std::shared_ptr<RemoteSource> source, ScanSpec spec) {
  return std::make_unique<RemoteScanner>(std::move(source), std::move(spec), false);
}

std::unique_ptr<RawScanner> MakeRemoteRawScanner(std::shared_ptr<RemoteSource> source, const ScanSpec& spec) {
  return std::make_unique<RemoteRawScanner>(std::move(source), spec);
}

}  // namespace cellfs
