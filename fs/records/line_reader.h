#pragma once

#include <memory>

#include "fs/records/line_splitter.h"
#include "fs/records/text_reader.h"

namespace cellfs {

// A reader of one text format, which is given whole lines.
class LineReader {
 public:
  virtual ~LineReader() = default;

  virtual void Take(const Line& line) = 0;
  [[nodiscard]] virtual bool AtRecordBoundary() const = 0;
  virtual void Finish() = 0;
};

// The options and the sink must outlive the reader.
std::unique_ptr<LineReader> MakeDelimitedReader(const ReadOptions& options, RecordSink& sink);
std::unique_ptr<LineReader> MakeJsonLinesReader(const ReadOptions& options, RecordSink& sink);

// What all formats share.

// Hands a bad record to `options.reject`, or throws.
void Reject(const ReadOptions& options, uint64_t line, std::string_view text, const Error& error);
// A cell, as yet without a value, in the column FAMILY:QUALIFIER or QUALIFIER. It refers to both arguments.
RecordCell CellOfColumn(std::string_view name, const ReadOptions& options);
void RefuseRepeatedColumns(std::vector<RecordCell> cells);
// The row key of several key columns, in `storage`.
std::string_view JoinKey(std::span<const std::string_view> parts, std::string& storage);

}  // namespace cellfs
