#include "fs/records/text_reader.h"

#include <utility>

#include "fs/records/line_reader.h"
#include "fs/text/bytes.h"
#include "fs/text/units.h"

namespace cellfs {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

// Values may be any bytes, so only the start of a file can show that it is not text of ours.
void RefuseOtherEncodings(std::string_view first_line) {
  if (first_line.starts_with("\xFF\xFE") || first_line.starts_with("\xFE\xFF") ||
      first_line.substr(0, 2).find('\0') != std::string_view::npos) {
    throw Error(Fault::kInvalid, "line 1: this is UTF-16 or UTF-32, not UTF-8")
        .WithRemedy("save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8");
  }
  if (first_line.starts_with("PK\3\4") || first_line.starts_with("\x1F\x8B")) {
    throw Error(Fault::kInvalid, "line 1: this is a compressed file or a workbook, not text")
        .WithRemedy("unpack it, or save it as CSV");
  }
}

class TextReader : public RecordReader {
 public:
  TextReader(ReadOptions options, RecordSink& sink)
      : options_(std::move(options)), sink_(sink), splitter_([this](const Line& line) { Take(line); }) {}

  void Feed(std::string_view bytes) override { splitter_.Feed(bytes); }

  [[nodiscard]] bool AtRecordBoundary() const override {
    return splitter_.AtLineStart() && (!reader_ || reader_->AtRecordBoundary());
  }

  void Finish() override {
    splitter_.Finish();
    if (reader_) reader_->Finish();
  }

 private:
  void Take(Line line) {
    if (!reader_) {
      if (line.number == 1) RefuseOtherEncodings(line.text);
      if (line.text.starts_with(kUtf8Mark)) line.text.remove_prefix(kUtf8Mark.size());
      if (Trim(line.text).empty()) return;
      reader_ = IsJson(line) ? MakeJsonLinesReader(options_, sink_) : MakeDelimitedReader(options_, sink_);
    }
    reader_->Take(line);
    if (options_.note_not_utf8 && !IsUtf8(line.text)) std::exchange(options_.note_not_utf8, nullptr)(line.number);
  }

  [[nodiscard]] bool IsJson(const Line& first) const {
    if (options_.delimiter || !options_.columns.empty()) return false;
    const std::string_view text = Trim(first.text);
    const bool looks_like_json =
        text == "{" || text == "[" || text.starts_with("{\"") || text.starts_with("[{") || text.starts_with("{ \"");
    if (!options_.format) return looks_like_json;
    if (options_.format != TextFormat::kJsonLines && looks_like_json) {
      throw Error(Fault::kInvalid, "line {}: this is JSON, not a header", first.number)
          .WithRemedy("import it as JSON Lines (.jsonl)");
    }
    return options_.format == TextFormat::kJsonLines;
  }

  ReadOptions options_;
  RecordSink& sink_;
  LineSplitter splitter_;
  std::unique_ptr<LineReader> reader_;  // From the first line that is not blank.
};

}  // namespace

std::optional<std::string> DefaultFamily(std::span<const std::string> families) {
  if (families.size() > 1) return std::nullopt;
  return families.empty() ? "d" : families.front();
}

std::unique_ptr<RecordReader> MakeTextReader(ReadOptions options, RecordSink& sink) {
  return std::make_unique<TextReader>(std::move(options), sink);
}

}  // namespace cellfs
