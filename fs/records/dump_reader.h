#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "fs/records/json_parser.h"
#include "fs/records/record.h"

namespace cellfs {

// Reads the records of one dump after another.
class DumpReader {
 public:
  // The records get their timestamps in `unit`.
  DumpReader(RecordSink& sink, Duration unit) : sink_(sink), unit_(unit) {}

  static bool IsHeader(std::span<const JsonItem> members);
  // Between a header and its end record.
  [[nodiscard]] bool in_dump() const { return in_dump_; }
  void Take(std::span<const JsonItem> members);

 private:
  void TakeHeader(std::span<const JsonItem> members);
  void TakeCell(std::span<const JsonItem> members);
  Timestamp Convert(Timestamp timestamp);
  void TakePart(std::string_view bytes);
  void TakeEnd(std::span<const JsonItem> members);

  RecordSink& sink_;
  Duration unit_;
  Duration dump_unit_{1};
  bool in_dump_ = false;
  uint64_t cells_ = 0;

  // The cell whose value is being read.
  Record record_;
  std::string row_;
  Column column_;
  uint64_t missing_bytes_ = 0;
  // Where units differ: the timestamps of its versions so far, by what they became.
  std::map<Timestamp, Timestamp> converted_;
};

}  // namespace cellfs
