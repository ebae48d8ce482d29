#include <algorithm>

#include "store/region/view.h"

namespace cellfs {
namespace {

// One family's part in a scan.
struct Lane {
  std::string_view name;
  const FamilyLayout* layout = nullptr;
  std::optional<std::vector<std::string_view>> qualifiers;  // In order. None for all.
  std::optional<FamilyReader> reader;
  bool in_row = false;
};

class RowScanner final : public Scanner {
 public:
  RowScanner(ViewBasis basis, ScanSpec spec)
      : basis_(std::move(basis)),
        spec_(std::move(spec)),
        rows_left_(spec_.stop && *spec_.stop <= spec_.start ? 0 : spec_.limit.value_or(UINT64_MAX)),
        one_row_(spec_.stop && spec_.stop->size() == spec_.start.size() + 1 && spec_.stop->back() == '\0' &&
                 spec_.stop->starts_with(spec_.start)) {
    if (one_row_) spec_.reverse = false;
    const TableSchema& schema = *basis_.schema;
    lanes_.reserve(schema.layouts.size() + 1);
    for (size_t index = 0; index < schema.layouts.size(); ++index) {
      AddLane(schema.info.families[index].name, schema.layouts[index]);
    }
    if (spec_.empty_rows && spec_.columns.empty()) lanes_.push_back({.layout = &schema.rows});
  }

  ~RowScanner() override { CloseRegion(); }

  std::optional<std::string_view> NextRow() override {
    while (rows_left_ > 0 && MoveToCandidate()) {
      lane_ = 0;
      EnterLane();
      pinned_ = false;
      first_ = FindCell();
      if (first_ || (pinned_ && spec_.empty_rows)) {
        rows_left_ = one_row_ ? 0 : rows_left_ - 1;
        ++results_;
        return row_;
      }
    }
    rows_left_ = 0;
    first_ = nullptr;
    lane_ = lanes_.size();
    return std::nullopt;
  }

  [[gnu::flatten]] const ScannedCell* NextCell() override {
    const Entry* put = first_ ? std::exchange(first_, nullptr) : FindCell();
    if (!put) return nullptr;
    ++results_;
    Describe(*basis_.files, *put, extents_, cell_);
    cell_.family = lanes_[lane_].name;
    cell_.expires = lanes_[lane_].reader->ExpiryOf(*put);
    return &cell_;
  }

  Attributes RowAttributes() override {
    if (!spec_.empty_rows || !lanes_.back().in_row) return {};
    FamilyReader& reader = *lanes_.back().reader;
    if (lane_ + 1 < lanes_.size()) reader.EnterRow(row_);
    const auto record = reader.directory();
    return record ? record->attributes : Attributes();
  }

 private:
  void AddLane(std::string_view name, const FamilyLayout& layout) {
    auto qualifiers = spec_.QualifiersOf(name);
    if (!qualifiers || !qualifiers->empty()) lanes_.push_back({name, &layout, std::move(qualifiers)});
  }

  void OpenRegion(size_t index) {
    CloseRegion();
    region_ = index;
    RegionReader region = basis_.Reader(*basis_.state->regions[index]);
    if (!spec_.empty_rows) region.PassOverBefore(spec_.times.since);
    const bool newest_will_do = !spec_.all_versions && spec_.times.until == kEndOfTime;
    for (Lane& lane : lanes_) {
      lane.reader =
          region.Open(*lane.layout, newest_will_do ? ColumnJudge::Depth::kNewest : ColumnJudge::Depth::kAllVersions,
                      one_row_ ? std::optional<std::string_view>(spec_.start) : std::nullopt);
      lane.in_row = false;
      if (!spec_.reverse) lane.reader->SeekRow(spec_.start);
    }
  }

  void CloseRegion() {
    if (!region_) return;
    uint64_t passed = 0;
    for (const Lane& lane : lanes_) passed += lane.reader ? lane.reader->entries_passed() : 0;
    basis_.Reader(*basis_.state->regions[*region_]).NoteEffort(passed, std::exchange(results_, 0));
  }

  // To the next row that has entries. All families move in step, so that none runs ahead through dead rows.
  bool MoveToCandidate() {
    const TableState& state = *basis_.state;
    if (!region_ && spec_.reverse) OpenRegion(spec_.stop ? state.RegionIndex(*spec_.stop) : state.regions.size() - 1);
    if (!region_) OpenRegion(state.RegionIndex(spec_.start));
    while (!(spec_.reverse ? StepBack() : StepForward())) {
      const RowRange& rows = state.regions[*region_]->record->rows;
      if (spec_.reverse ? rows.start <= spec_.start : rows.stop.empty() || (spec_.stop && *spec_.stop <= rows.stop)) {
        return false;
      }
      OpenRegion(spec_.reverse ? *region_ - 1 : *region_ + 1);
    }
    if (spec_.reverse ? row_ < spec_.start : spec_.stop && *spec_.stop <= row_) return false;
    for (Lane& lane : lanes_) {
      if (spec_.reverse) lane.reader->SeekRow(row_);
      lane.in_row = lane.reader->upcoming() && SameBytes(lane.reader->upcoming()->row, row_);
    }
    return true;
  }

  bool StepForward() {
    const Entry* least = nullptr;
    for (Lane& lane : lanes_) {
      if (lane.in_row) lane.reader->LeaveRow(row_);
      const Entry* upcoming = lane.reader->upcoming();
      if (upcoming && (!least || CompareBytes(upcoming->row, least->row) < 0)) least = upcoming;
    }
    if (least) row_ = least->row;
    return least != nullptr;
  }

  bool StepBack() {
    std::optional<std::string> greatest;
    for (Lane& lane : lanes_) greatest = std::max(greatest, lane.reader->RowBefore(spec_.stop));
    if (greatest) spec_.stop = row_ = std::move(*greatest);
    return greatest.has_value();
  }

  void EnterLane() {
    while (lane_ < lanes_.size() && !lanes_[lane_].in_row) ++lane_;
    if (lane_ == lanes_.size()) return;
    FamilyReader& reader = *lanes_[lane_].reader;
    reader.EnterRow(row_);
    if (!spec_.first_qualifier.empty()) reader.SkipTo(spec_.first_qualifier);
    next_qualifier_ = 0;
    in_column_ = false;
  }

  bool NextColumn(Lane& lane) {
    if (!lane.qualifiers) return lane.reader->NextColumn();
    while (next_qualifier_ < lane.qualifiers->size()) {
      lane.reader->SkipTo((*lane.qualifiers)[next_qualifier_]);
      if (!lane.reader->NextColumn()) return false;
      const std::string_view found = lane.reader->qualifier();
      next_qualifier_ = std::ranges::upper_bound(*lane.qualifiers, found) - lane.qualifiers->begin();
      if ((*lane.qualifiers)[next_qualifier_ - 1] == found) return true;
    }
    return false;
  }

  const Entry* FindCell() {
    for (; lane_ < lanes_.size(); ++lane_, EnterLane()) {
      Lane& lane = lanes_[lane_];
      pinned_ |= lane.reader->pinned();
      if (takes_all_newest_ && !lane.qualifiers) {
        if (const Entry* put = lane.reader->NextLiveColumn()) return put;
        continue;
      }
      while (in_column_ || NextColumn(lane)) {
        const Entry* put = lane.reader->NextVersion();
        while (put && put->timestamp > spec_.times.until) put = lane.reader->NextVersion();
        const bool wanted = put && put->timestamp >= spec_.times.since;
        in_column_ = wanted && spec_.all_versions;
        if (wanted) return put;
      }
    }
    return nullptr;
  }

  ViewBasis basis_;
  ScanSpec spec_;  // In reverse, its stop follows the scan down.
  uint64_t rows_left_;
  bool one_row_;
  bool takes_all_newest_ = !spec_.all_versions && spec_.times == TimeRange();
  std::vector<Lane> lanes_;
  std::optional<size_t> region_;
  uint64_t results_ = 0;

  std::string row_;
  bool pinned_ = false;
  size_t lane_ = SIZE_MAX;
  size_t next_qualifier_ = 0;
  bool in_column_ = false;
  const Entry* first_ = nullptr;  // Found to prove that the row lives, and not yet handed out.
  std::vector<Extent> extents_;
  ScannedCell cell_;
};

}  // namespace

std::unique_ptr<Scanner> MakeScanner(ViewBasis basis, ScanSpec spec) {
  return std::make_unique<RowScanner>(std::move(basis), std::move(spec));
}

}  // namespace cellfs
