#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/cell.h"

namespace cellfs::hbase {

// HBase's timestamps.
using Millis = int64_t;
// Asks the server for its time.
inline constexpr Millis kServerTime = std::numeric_limits<Millis>::max();
inline constexpr Duration kMillisecond = std::chrono::milliseconds(1);

constexpr Millis FloorToMillis(Timestamp time) { return time / kMillisecond.count(); }
constexpr Millis CeilToMillis(Timestamp time) { return FloorToMillis(time) + (time % kMillisecond.count() > 0); }
// The latest that a Timestamp can hold.
inline constexpr Millis kLastMillis = FloorToMillis(kEndOfTime);

// The default of hbase.server.keyvalue.maxsize. Clients cannot ask for it.
inline constexpr size_t kMaxCellSize = 10 << 20;

enum class CellType : uint8_t {
  kPut = 4,
  kDelete = 8,
  kDeleteFamilyVersion = 10,
  kDeleteColumn = 12,
  kDeleteFamily = 14,
};

// In a cell block, with numbers in big-endian order:
//
//   size:4 | key size:4 | value size:4 | row size:2 row | family size:1 family | qualifier | time:8 | type:1 | value
//                                      '------------------------------- key ---------------------------------'
struct KeyValue {
  std::string_view row;
  std::string_view family;
  std::string_view qualifier;
  Millis timestamp = kServerTime;
  CellType type = CellType::kPut;
  std::string_view value;

  [[nodiscard]] size_t EncodedSize() const;
  [[nodiscard]] bool IsIn(const Column& column) const {
    return qualifier == column.qualifier && family == column.family;
  }
};

// By row, family and qualifier.
std::strong_ordering CompareColumns(const KeyValue& one, const KeyValue& other);
// Then from the newest down, and tombstones first.
std::strong_ordering CompareKeys(const KeyValue& one, const KeyValue& other);

// Throws unless HBase can store it.
void CheckCell(const KeyValue& cell);
void AppendCell(std::string& block, const KeyValue& cell);

// These throw kIo for damage, and give views of their input.
KeyValue TakeCell(std::string_view& block);
void DecodeCells(std::string_view block, std::vector<KeyValue>& out);
// From a protobuf message, which is how some replies hold their cells.
KeyValue DecodeCellMessage(std::string_view message);

// Throws kOutOfRange past kLastMillis.
Timestamp ExactTimestamp(const KeyValue& cell);
// For a cell's newest version, whose value matters more: it stops at kLastMillis.
constexpr Timestamp NearestTimestamp(Millis time) { return std::min(time, kLastMillis) * kMillisecond.count(); }
Version VersionOf(const KeyValue& newest);
// For messages.
std::string NameOfColumn(std::string_view family, std::string_view qualifier);

}  // namespace cellfs::hbase
