#include "cluster/hbase/wire/query.h"

#include <algorithm>
#include <map>
#include <set>

#include "cluster/hbase/wire/fields.h"

namespace cellfs::hbase {
namespace {

enum class Comparison : uint8_t { kLess = 0, kEqual = 2 };
enum class Combination : uint8_t { kAll = 1, kAny = 2 };

Message Filter(std::string_view name, const Message& settings) {
  return NamedValue(std::string("org.apache.hadoop.hbase.filter.") += name, settings.bytes());
}

Message Comparator(std::string_view value) {
  return Filter("BinaryComparator", Message().Add(pb::Wrapper::kOnly, Message().Bytes(pb::Wrapper::kOnly, value)));
}

Message Combine(Combination combination, std::span<const Message> filters) {
  if (filters.size() == 1) return filters.front();
  Message list;
  list.Number(pb::FilterList::kOperator, static_cast<uint64_t>(combination));
  for (const Message& filter : filters) list.Add(pb::FilterList::kFilter, filter);
  return Filter("FilterList", list);
}

Message Equality(std::string_view filter, std::string_view value) {
  return Filter(filter, Message().Add(pb::Wrapper::kOnly, Message()
                                                              .Number(pb::CompareFilter::kOperator,
                                                                      static_cast<uint64_t>(Comparison::kEqual))
                                                              .Add(pb::CompareFilter::kComparator, Comparator(value))));
}

Message From(std::string_view key) {
  return Message().Bytes(pb::KeyRange::kFirst, key).Number(pb::KeyRange::kIncludeFirst, 1);
}

Message Just(std::string_view key) {
  return From(key).Bytes(pb::KeyRange::kLast, key).Number(pb::KeyRange::kIncludeLast, 1);
}

Message Times(Millis since, Millis before) {
  return Message().Number(pb::TimeRange::kFrom, since).Number(pb::TimeRange::kTo, before);
}

// Get and Scan number the same things differently.
template <typename Field>
void AddQuery(Message& message, const Query& query) {
  std::map<std::string_view, Message> families;
  std::set<std::string_view> whole;
  for (const auto& [family, qualifier] : query.columns) {
    if (!qualifier) whole.insert(family);
  }
  for (const auto& [family, qualifier] : query.columns) {
    Message& column = families[family];
    if (!whole.contains(family)) column.Bytes(pb::Column::kQualifier, *qualifier);
  }
  for (auto& [family, column] : families) message.Add(Field::kColumn, column.Bytes(pb::Column::kFamily, family));
  if (!query.filters.empty()) message.Add(Field::kFilter, Combine(Combination::kAll, query.filters));
  if (query.since > 0) message.Add(Field::kTimeRange, Times(query.since, kServerTime));
  if (query.versions != 1) message.Number(Field::kVersions, query.versions);
  if (query.raw) message.Add(Field::kAttribute, NamedValue("_raw_", "\xff"));
}

Message Holds(std::string_view row, const Column& column, std::string_view value) {
  Message condition;
  condition.Bytes(pb::Condition::kRow, row)
      .Bytes(pb::Condition::kFamily, column.family)
      .Bytes(pb::Condition::kQualifier, column.qualifier)
      .Number(pb::Condition::kOperator, static_cast<uint64_t>(Comparison::kEqual))
      .Add(pb::Condition::kComparator, Comparator(value));
  return condition;
}

}  // namespace

std::optional<RowRange> RowRange::Of(const ScanSpec& spec) {
  if ((spec.stop && *spec.stop <= spec.start) || spec.limit == 0) return std::nullopt;
  RowRange rows{.start = spec.start, .stop = spec.stop.value_or("")};
  if (rows.stop == std::string(1, '\0')) return std::nullopt;
  // The key that follows another may be too long for HBase.
  if (rows.stop.ends_with('\0')) {
    rows.stop.pop_back();
    rows.include_stop = true;
  }
  if (rows.start.size() > kMaxKeySize) {
    rows.start.resize(kMaxKeySize);
    rows.include_start = false;
  }
  if (!spec.reverse || rows.IsOneRow()) return rows;
  return RowRange{rows.stop, rows.include_stop || rows.stop.empty(), rows.start, rows.include_start, true};
}

Message EncodeGet(std::string_view row, const Query& query) {
  Message get;
  AddQuery<pb::Get>(get.Bytes(pb::Get::kRow, row), query);
  if (query.first_of_each_family) get.Number(pb::Get::kStoreLimit, 1);
  return get;
}

Message EncodeScan(const RowRange& rows, const Query& query) {
  Message scan;
  scan.Bytes(pb::Scan::kStart, rows.start)
      .Number(pb::Scan::kIncludeStart, rows.include_start)
      .Bytes(pb::Scan::kStop, rows.stop)
      .Number(pb::Scan::kIncludeStop, rows.include_stop)
      .Number(pb::Scan::kReversed, rows.reverse);
  AddQuery<pb::Scan>(scan, query);
  return scan;
}

Message KeysOnly() { return Filter("KeyOnlyFilter", Message().Number(pb::Wrapper::kOnly, 0)); }

Message FirstCellOnly() { return Filter("FirstKeyOnlyFilter", {}); }

Message QualifiersFrom(std::string_view first) { return Filter("ColumnRangeFilter", From(first)); }

Message QualifiersAmong(std::span<const std::string_view> qualifiers) {
  std::vector<Message> each(qualifiers.size());
  std::ranges::transform(qualifiers, each.begin(),
                         [](std::string_view qualifier) { return Filter("ColumnRangeFilter", Just(qualifier)); });
  return Combine(Combination::kAny, each);
}

Message RowsAmong(std::span<const std::string_view> rows) {
  Message ranges;
  for (const std::string_view row : rows) ranges.Add(pb::Wrapper::kOnly, Just(row));
  return Filter("MultiRowRangeFilter", ranges);
}

Message EncodeExpectations(std::string_view row, std::span<const Expectation> expectations) {
  if (expectations.size() == 1) return Holds(row, expectations[0].column, expectations[0].value.value_or(""));
  std::vector<Message> filters;
  filters.reserve(expectations.size() + 2);
  for (const auto& [column, value] : expectations) {
    using Field = pb::ValueTest;
    // No value is less than the empty one, so only a missing column passes that test.
    filters.push_back(
        Filter("SingleColumnValueFilter",
               Message()
                   .Bytes(Field::kFamily, column.family)
                   .Bytes(Field::kQualifier, column.qualifier)
                   .Number(Field::kOperator, static_cast<uint64_t>(value ? Comparison::kEqual : Comparison::kLess))
                   .Add(Field::kComparator, Comparator(value.value_or("")))
                   .Number(Field::kRequired, value.has_value())
                   .Number(Field::kNewest, 1)));
  }
  // The condition holds if any cell passes. Let that be a known one.
  const Expectation& anchor = *std::ranges::find_if(expectations, [](const auto& it) { return it.value.has_value(); });
  filters.push_back(Equality("QualifierFilter", anchor.column.qualifier));
  filters.push_back(Equality("ValueFilter", *anchor.value));
  return Message().Bytes(pb::Condition::kRow, row).Add(pb::Condition::kFilter, Combine(Combination::kAll, filters));
}

Message EncodeNothingSince(std::string_view row, const Column& column, Millis since) {
  return Holds(row, column, "").Add(pb::Condition::kTimeRange, Times(since, kServerTime));
}

Message EncodeNever(std::string_view row, const Column& column) {
  return Holds(row, column, "a value in no time").Add(pb::Condition::kTimeRange, Times(0, 0));
}

}  // namespace cellfs::hbase
