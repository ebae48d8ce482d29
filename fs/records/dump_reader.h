#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "fs/records/json_parser.h"
#include "fs/records/record.h"

namespace cellfs {

// Reads the records of one dump after another.
class DumpReader {
 public:
  explicit DumpReader(RecordSink& sink) : sink_(sink) {}

  static bool IsHeader(std::span<const JsonItem> members);
  // Between a header and its end record.
  [[nodiscard]] bool in_dump() const { return in_dump_; }
  void Take(std::span<const JsonItem> members);

 private:
  void TakeHeader(std::span<const JsonItem> members);
  void TakeCell(std::span<const JsonItem> members);
  void TakePart(std::string_view bytes);
  void TakeEnd(std::span<const JsonItem> members);

  RecordSink& sink_;
  bool in_dump_ = false;
  uint64_t cells_ = 0;

  // The cell whose value is being read.
  Record record_;
  std::string row_;
  Column column_;
  uint64_t missing_bytes_ = 0;
};

}  // namespace cellfs
