#include "fs/records/line_splitter.h"

#include "fs/records/record.h"
#include "fs/text/units.h"

namespace cellfs {
namespace {

std::string_view WithoutEnding(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

void LineSplitter::Feed(std::string_view bytes) {
  if (bytes.empty()) return;
  if (partial_.ends_with('\r') && !bytes.starts_with('\n')) Finish();

  size_t start = 0;
  size_t next_lf = bytes.find('\n');
  size_t next_cr = bytes.find('\r');
  while (true) {
    if (next_lf < start) next_lf = bytes.find('\n', start);
    if (next_cr < start) next_cr = bytes.find('\r', start);
    const size_t last = next_cr < next_lf && next_cr + 1 != next_lf ? next_cr : next_lf;
    // A CR at the very end may be half of CR LF.
    if (last == std::string_view::npos || (last == next_cr && last + 1 == bytes.size())) break;
    const std::string_view line = bytes.substr(start, last + 1 - start);
    start = last + 1;
    if (partial_.empty()) {
      Emit(line);
    } else {
      partial_ += line;
      Finish();
    }
  }
  partial_ += bytes.substr(start);
  CheckRecordSize(lines_ + 1, WithoutEnding(partial_).size());
}

void LineSplitter::Finish() {
  if (partial_.empty()) return;
  Emit(partial_);
  partial_.clear();
}

void LineSplitter::Emit(std::string_view line) {
  const std::string_view text = WithoutEnding(line);
  CheckRecordSize(++lines_, text.size());
  take_({text, line.substr(text.size()), lines_});
}

Error AtLine(uint64_t line, const Error& error) {
  return Error(error.fault(), "line {}: {}", line, error.what()).WithRemedy(error.remedy());
}

void CheckRecordSize(uint64_t line, size_t size) {
  if (size <= kMaxRecordSize) return;
  throw Error(Fault::kTooLarge, "line {}: the record is past the limit of {}", line, FormatSize(kMaxRecordSize))
      .WithRemedy("close any open quote; copy larger values in as files, or import them from @cells.jsonl");
}

}  // namespace cellfs
