#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "store/model/cell.h"
#include "store/model/schema.h"

namespace cellfs {

inline constexpr size_t kMaxRecordSize = 64 << 20;
inline constexpr std::string_view kKeyColumnName = "row";

// As ==. Families and qualifiers are short, and a loop compares them faster than a call of memcmp.
inline bool SameName(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  for (size_t at = 0; at < left.size(); ++at) {
    if (left[at] != right[at]) return false;
  }
  return true;
}

struct RecordCell {
  std::string_view family;
  std::string_view qualifier;
  std::string_view value;
};

// What one record of any format puts in one row. It owns no bytes.
struct Record {
  std::string_view row;
  std::vector<RecordCell> cells;
  // For all of the cells.
  std::optional<Timestamp> timestamp;  // In the back end's unit.
  std::optional<Duration> ttl;
  std::optional<Attributes> attributes;
};

class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // Gives the settings of a family, in case the table lacks it. Other families get the usual ones at their first cell.
  virtual void Declare(const Family& family) = 0;
  // For a value too large for one record: these bytes come before the value of the next record, which has one cell.
  virtual void AddLeadingBytes(std::string_view bytes) = 0;
  virtual void Add(const Record& record) = 0;
};

// Turns a stream into calls of a sink.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  virtual void Feed(std::string_view bytes) = 0;
  [[nodiscard]] virtual bool AtRecordBoundary() const = 0;
  // Takes what is left as the last record, and throws if the stream cannot end here. More may be fed afterwards.
  virtual void Finish() = 0;
};

}  // namespace cellfs
