#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fs/records/record.h"
#include "store/model/error.h"

namespace cellfs {

enum class TextFormat : uint8_t { kCsv, kTsv, kJsonLines };

struct ReadOptions {
  std::optional<TextFormat> format;  // Otherwise the first line tells.
  std::optional<char> delimiter;     // Likewise.
  std::vector<std::string> columns;  // For a file without a header.
  std::vector<std::string> key;      // Otherwise the first column, or in JSON the member "row".
  // For a column that names no family. Without it, such a column is an error.
  std::optional<std::string> family;
  Duration timestamp_unit{1};  // The back end's, to which those of a dump are converted.
  // Takes each bad record that the reader can pass over. Without it, a bad record throws.
  std::function<void(uint64_t line, std::string_view text, const Error& error)> reject;
  // Is told of the first line that is not UTF-8. CSV and TSV may hold any bytes, so that is no error.
  std::function<void(uint64_t line)> note_not_utf8;
};

// The family for columns that name none, in a table that has these.
std::optional<std::string> DefaultFamily(std::span<const std::string> families);

// An error that the sink throws for a record counts as that record's fault. The sink must outlive the reader.
std::unique_ptr<RecordReader> MakeTextReader(ReadOptions options, RecordSink& sink);

}  // namespace cellfs
