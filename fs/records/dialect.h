#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "fs/records/text_reader.h"

namespace cellfs {

// ImportTsv's names for the columns that are not cells.
inline constexpr std::string_view kImportTsvKey = "HBASE_ROW_KEY";
inline constexpr std::string_view kImportTsvTimestamp = "HBASE_TS_KEY";
inline constexpr std::string_view kImportTsvTtl = "HBASE_CELL_TTL";

// How a file of delimited fields is written.
struct Dialect {
  enum class Quoting : uint8_t {
    kAlways,       // A field that begins with a quote is quoted.
    kWhereNeeded,  // Only if the record makes no sense otherwise. Some TSV has quoting and some has none.
    kNever,
  };
  enum class Escaping : uint8_t { kFormulaGuard, kTsv, kNone };

  char delimiter = ',';
  Quoting quoting = Quoting::kAlways;
  Escaping escaping = Escaping::kFormulaGuard;
  bool padded = false;  // Spaces follow each delimiter.
};

bool HasImportTsvColumns(const ReadOptions& options);
// From the line `sep=;` that tells Excel the delimiter.
std::optional<char> DeclaredDelimiter(std::string_view line);
// From the header, or from the first record of a file without one. Throws if that leaves the delimiter in doubt.
Dialect DetectDialect(std::string_view first_line, std::optional<char> delimiter, const ReadOptions& options);

}  // namespace cellfs
