#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fs/records/field_text.h"
#include "fs/records/line_splitter.h"

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv's.

namespace cellfs {

// The fields past this many are dropped, so that a line of separators cannot fill the memory.
inline constexpr size_t kMaxFields = 1 << 20;

// For a line in which quotes mean nothing.
void SplitFields(std::string_view line, char delimiter, std::vector<std::string_view>& fields);

// RFC 4180, a line at a time. A quote inside a bare field is an ordinary byte, as in `5" disk`.
class CsvParser {
 public:
  enum class Outcome : uint8_t { kComplete, kInQuotes, kTextAfterQuote };

  CsvParser(char delimiter, Spaces spaces);
  ~CsvParser();

  void BeginRecord();
  Outcome Take(const Line& line);
  // Those of a complete record. They last until the next one begins.
  void GetFields(std::vector<std::string_view>& fields) const;

 private:
  bool Parse(std::string_view bytes);

  std::unique_ptr<csv_parser> parser_;
  std::string bytes_;
  std::vector<size_t> field_ends_;
  bool complete_ = false;
};

}  // namespace cellfs
