#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/cell.h"

namespace cellfs {

// A whole family, or one column of it.
struct ColumnFilter {
  std::string family;
  std::optional<std::string> qualifier;
};

// Timestamps from `since` up to `until`, both inclusive.
struct TimeRange {
  Timestamp since = 0;
  Timestamp until = kEndOfTime;

  [[nodiscard]] bool Contains(Timestamp timestamp) const { return since <= timestamp && timestamp <= until; }
  bool operator==(const TimeRange&) const = default;
};

// How much the caller will look at. A back end may leave out the rest.
enum class ScanDetail : uint8_t { kRowKeys, kCellKeys, kValues };

// Filters apply first, then the order, then the limit.
struct ScanSpec {
  std::string start;                  // Inclusive.
  std::optional<std::string> stop;    // Exclusive.
  std::vector<ColumnFilter> columns;  // Empty for all.
  TimeRange times;
  bool reverse = false;  // Of rows only.
  std::optional<uint64_t> limit;
  bool all_versions = false;    // Otherwise the newest within `times`.
  bool empty_rows = false;      // Also rows that hold nothing but directories; with `columns`, those families'.
  std::string first_qualifier;  // Passes over the qualifiers below it, in every family.
  ScanDetail detail = ScanDetail::kValues;

  static ScanSpec OfRow(std::string_view row) { return {.start = std::string(row), .stop = std::string(row) + '\0'}; }
  // Narrows the range to the rows that begin with `prefix`.
  void KeepPrefix(std::string_view prefix);
  // Those that `columns` takes of a family, in order. None if it takes them all.
  [[nodiscard]] std::optional<std::vector<std::string_view>> QualifiersOf(std::string_view family) const;
};

struct ScannedCell : VersionInfo {
  std::string_view family;
  std::string_view qualifier;
  ValueView value;
};

// Yields rows, and within a row its cells by family, qualifier, and timestamp from the newest down.
class Scanner {
 public:
  virtual ~Scanner() = default;

  // Moves to the next row, past any cells left unread. The key is valid until the next call of this function.
  virtual std::optional<std::string_view> NextRow() = 0;
  // Null at the end of the row. The cell is valid until the next call of either function.
  virtual const ScannedCell* NextCell() = 0;
  // Those stored for the row's directory, in a scan with `empty_rows` and no `columns`. Ask once, and for no cell
  // afterwards.
  virtual Attributes RowAttributes() = 0;
};

enum class EntryType : uint8_t {
  kPut,
  kDelete,
  kDeleteColumn,
  kDeleteFamily,
  kDeleteFamilyVersion,
  kDirectory,
  kDeleteDirectory,
};

// HBase's name for the type, where it has one.
std::string_view NameOf(EntryType type);

// A put or tombstone as it is physically stored.
struct RawCell : ScannedCell {
  std::string_view row;
  EntryType type = EntryType::kPut;
};

class RawScanner {
 public:
  virtual ~RawScanner() = default;

  // Null at the end. The cell is valid until the next call.
  virtual const RawCell* Next() = 0;
};

}  // namespace cellfs
