#include "cluster/hbase/scanners.h"

#include "cluster/hbase/cell_stream.h"

namespace cellfs::hbase {
namespace {

void Describe(const KeyValue& cell, Timestamp timestamp, ScannedCell& out) {
  out.timestamp = out.commit = timestamp;
  out.family = cell.family;
  out.qualifier = cell.qualifier;
  out.value.tail = cell.value;
}

class TableScanner final : public Scanner {
 public:
  TableScanner(Table& table, ScanSpec spec) : table_(table), spec_(std::move(spec)), next_empty_from_(spec_.start) {
    std::optional<RowRange> rows = RowRange::Of(spec_);
    if (!rows || table.IsPlanned() || spec_.times.until < spec_.times.since) return;
    Query query{.columns = spec_.columns, .since = CeilToMillis(spec_.times.since)};
    CellStream::Options options{spec_.limit, spec_.detail};
    if (!spec_.first_qualifier.empty()) query.filters.push_back(QualifiersFrom(spec_.first_qualifier));
    // With an upper bound on time, HBase would also show surplus versions that it has yet to drop.
    if (has_until()) options = {.detail = std::max(spec_.detail, ScanDetail::kCellKeys)};
    if (spec_.all_versions || has_until()) query.versions = kAllVersions;
    if (options.detail == ScanDetail::kRowKeys) query.filters.push_back(FirstCellOnly());
    stream_.emplace(table.regions, std::move(*rows), std::move(query), options);
  }

  std::optional<std::string_view> NextRow() override {
    if (rows_ == spec_.limit) return std::nullopt;
    while (rows_ > 0 && NextInRow()) {
    }
    last_column_.reset();
    const KeyValue* first = Peek();
    std::optional<std::string> empty = NextEmptyRow();
    if (empty && (!first || *empty < first->row)) {
      row_ = std::move(*empty);
    } else if (first) {
      row_ = first->row;
    } else {
      return std::nullopt;
    }
    ++rows_;
    if (spec_.empty_rows) next_empty_from_.assign(row_) += '\0';
    return row_;
  }

  const ScannedCell* NextCell() override {
    const KeyValue* cell = NextInRow();
    if (!cell) return nullptr;
    Describe(*cell, spec_.all_versions ? ExactTimestamp(*cell) : NearestTimestamp(cell->timestamp), cell_);
    return &cell_;
  }

  Attributes RowAttributes() override { return {}; }

 private:
  [[nodiscard]] bool has_until() const { return spec_.times.until != kEndOfTime; }

  const KeyValue* Peek() {
    if (!stream_) return nullptr;
    const KeyValue* cell = stream_->Peek();
    for (; cell && has_until() && IsLeftOut(*cell); cell = stream_->Peek()) stream_->Pop();
    return cell;
  }

  [[nodiscard]] bool IsLeftOut(const KeyValue& cell) const {
    return cell.timestamp > FloorToMillis(spec_.times.until) ||
           (last_column_ && cell.IsIn(*last_column_) && cell.row == row_);
  }

  const KeyValue* NextInRow() {
    const KeyValue* cell = Peek();
    if (!cell || cell->row != row_) return nullptr;
    if (has_until() && !spec_.all_versions) last_column_ = {std::string(cell->family), std::string(cell->qualifier)};
    stream_->Pop();
    return cell;
  }

  [[nodiscard]] std::optional<std::string> NextEmptyRow() const {
    // A selection shows none.
    if (!spec_.empty_rows || spec_.reverse || !spec_.columns.empty()) return std::nullopt;
    std::optional<std::string> row = table_.directories.FirstRowFrom(next_empty_from_);
    return row && (!spec_.stop || *row < *spec_.stop) ? row : std::nullopt;
  }

  Table& table_;
  ScanSpec spec_;
  std::optional<CellStream> stream_;
  std::string next_empty_from_;
  uint64_t rows_ = 0;
  std::string row_;
  std::optional<Column> last_column_;  // While its older versions are to be passed over.
  ScannedCell cell_;
};

EntryType EntryTypeOf(CellType type) {
  switch (type) {
    case CellType::kPut:
      break;
    case CellType::kDelete:
      return EntryType::kDelete;
    case CellType::kDeleteColumn:
      return EntryType::kDeleteColumn;
    case CellType::kDeleteFamily:
      return EntryType::kDeleteFamily;
    case CellType::kDeleteFamilyVersion:
      return EntryType::kDeleteFamilyVersion;
  }
  return EntryType::kPut;
}

class RawTableScanner final : public RawScanner {
 public:
  RawTableScanner(Table& table, const ScanSpec& spec) {
    std::optional<RowRange> rows = RowRange::Of({.start = spec.start, .stop = spec.stop});
    if (!rows || table.IsPlanned()) return;
    stream_.emplace(table.regions, std::move(*rows), Query{.versions = kAllVersions, .raw = true},
                    CellStream::Options{});
  }

  const RawCell* Next() override {
    const KeyValue* cell = stream_ ? stream_->Peek() : nullptr;
    if (!cell) return nullptr;
    stream_->Pop();
    Describe(*cell, ExactTimestamp(*cell), cell_);
    cell_.row = cell->row;
    cell_.type = EntryTypeOf(cell->type);
    return &cell_;
  }

 private:
  std::optional<CellStream> stream_;
  RawCell cell_;
};

}  // namespace

std::unique_ptr<Scanner> OpenScanner(Table& table, ScanSpec spec) {
  return std::make_unique<TableScanner>(table, std::move(spec));
}

std::unique_ptr<RawScanner> OpenRawScanner(Table& table, const ScanSpec& spec) {
  return std::make_unique<RawTableScanner>(table, spec);
}

}  // namespace cellfs::hbase
