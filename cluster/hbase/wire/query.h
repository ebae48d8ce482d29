#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/hbase/wire/key_value.h"
#include "cluster/hbase/wire/message.h"
#include "store/model/scan.h"

namespace cellfs::hbase {

inline constexpr uint32_t kAllVersions = INT32_MAX;

// Which cells of a row to read.
struct Query {
  std::vector<ColumnFilter> columns;  // Empty for all. A raw query takes whole families only.
  std::vector<Message> filters;       // A cell must pass them all.
  Millis since = 0;
  uint32_t versions = 1;
  bool raw = false;                   // Tombstones too, and what they hide.
  bool first_of_each_family = false;  // Not for scans.
};

// Rows in the direction of a scan. An empty key is no bound.
struct RowRange {
  std::string start;
  bool include_start = true;
  std::string stop;
  bool include_stop = false;
  bool reverse = false;

  // None if it selects no row.
  static std::optional<RowRange> Of(const ScanSpec& spec);
  [[nodiscard]] bool IsOneRow() const { return !start.empty() && start == stop; }
};

Message EncodeGet(std::string_view row, const Query& query);
Message EncodeScan(const RowRange& rows, const Query& query);

// Filters.
Message KeysOnly();
Message FirstCellOnly();
Message QualifiersFrom(std::string_view first);
Message QualifiersAmong(std::span<const std::string_view> qualifiers);
Message RowsAmong(std::span<const std::string_view> rows);

// What a column must hold for a write to apply.
struct Expectation {
  Column column;
  std::optional<std::string_view> value;
};

// The conditions of a write. A matching cell that is dated in the future lends the write's puts its timestamp.
// One expectation alone takes an empty value for none. Of several, one must have a value.
Message EncodeExpectations(std::string_view row, std::span<const Expectation> expectations);
Message EncodeNothingSince(std::string_view row, const Column& column, Millis since);
Message EncodeNever(std::string_view row, const Column& column);

}  // namespace cellfs::hbase
