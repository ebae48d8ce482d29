#include <algorithm>

#include "fs/records/column_layout.h"
#include "fs/records/csv_parser.h"
#include "fs/records/dialect.h"
#include "fs/records/line_reader.h"
#include "fs/text/units.h"

namespace cellfs {
namespace {

using Quoting = Dialect::Quoting;

// How far to look for a closing quote, while the lines make sense without one.
constexpr size_t kLongestDoubt = 1 << 20;

bool IsBlank(std::span<const std::string_view> fields) {
  if (fields.size() == 1) return Trim(fields.front()).empty();
  return std::ranges::all_of(fields, &std::string_view::empty);
}

// Finds the fields of each record. A line without quotes is a record, and is split in place. The rest go through
// the CSV parser, and their text is held until the record ends.
class DelimitedReader : public LineReader {
 public:
  DelimitedReader(const ReadOptions& options, RecordSink& sink)
      : options_(options), sink_(sink), delimiter_(options.delimiter) {}

  void Take(const Line& line) override {
    if (held_.empty()) {
      if (!layout_ && !Prepare(line)) return;
      if (layout_ && IsBare(line.text)) {
        TakeBare(line);
        return;
      }
      first_held_line_ = line.number;
      fits_bare_ = layout_ && dialect_.quoting == Quoting::kWhereNeeded;
      parser_->BeginRecord();
    }
    CheckRecordSize(first_held_line_, held_.size() + line.text.size());
    held_.append(line.text);
    held_text_size_ = held_.size();
    held_.append(line.ending);
    if (fits_bare_) {
      SplitFields(line.text, dialect_.delimiter, fields_);
      fits_bare_ = fields_.size() == layout_->width() || IsBlank(fields_);
    }
    const CsvParser::Outcome outcome = parser_->Take(line);
    if (outcome == CsvParser::Outcome::kInQuotes && (!fits_bare_ || held_.size() <= kLongestDoubt)) return;
    EndHeldRecord(outcome, line.number > first_held_line_);
  }

  [[nodiscard]] bool AtRecordBoundary() const override { return held_.empty(); }

  void Finish() override {
    if (!held_.empty()) EndHeldRecord(CsvParser::Outcome::kInQuotes, true);
  }

 private:
  // For the lines up to the header. Returns whether this one holds fields.
  bool Prepare(const Line& line) {
    if (Trim(line.text).empty()) return false;
    if (const auto declared = DeclaredDelimiter(line.text)) {
      if (!delimiter_) delimiter_ = declared;
      return false;
    }
    try {
      dialect_ = DetectDialect(line.text, delimiter_, options_);
      parser_.emplace(dialect_.delimiter, Spaces::kTrimmed);
      if (!options_.columns.empty())
        SetLayout(std::vector<std::string_view>(options_.columns.begin(), options_.columns.end()));
    } catch (const Error& error) {
      throw AtLine(line.number, error);
    }
    return true;
  }

  void SetLayout(std::span<const std::string_view> names) {
    layout_.emplace(names, dialect_.escaping, options_);
    layout_->DeclareFamilies(sink_);
    parser_.emplace(dialect_.delimiter, dialect_.padded ? Spaces::kTrimmed : Spaces::kKept);
  }

  [[nodiscard]] bool IsBare(std::string_view text) const {
    return dialect_.quoting == Quoting::kNever || (!dialect_.padded && text.find('"') == std::string_view::npos);
  }

  void TakeBare(const Line& line) {
    SplitFields(line.text, dialect_.delimiter, fields_);
    TakeFields(line.number, line.text);
  }

  void EndHeldRecord(CsvParser::Outcome outcome, bool spans_lines) {
    const std::string_view text(held_.data(), held_text_size_);
    if (outcome != CsvParser::Outcome::kComplete) {
      if (fits_bare_) {
        TakeHeldLinesBare();
      } else {
        Refuse(text,
               outcome == CsvParser::Outcome::kInQuotes ? "a quote is never closed" : "text follows a closing quote",
               "close the quote, and double each quote inside a quoted field");
      }
    } else {
      parser_->GetFields(fields_);
      if (fits_bare_ && (fields_.size() != layout_->width() || (!spans_lines && !HasDoubledQuote(text)))) {
        TakeHeldLinesBare();
      } else if (fits_bare_ && spans_lines) {
        Refuse(text, "either a quoted field spans lines here, or these are several records with quotes in their text",
               "import it as .csv if quotes enclose fields, or with --columns HBASE_ROW_KEY,... if they are text");
      } else {
        TakeFields(first_held_line_, text);
      }
    }
    held_.clear();
  }

  // An empty quoted field is not one.
  [[nodiscard]] bool HasDoubledQuote(std::string_view text) const {
    std::vector<std::string_view> bare;
    SplitFields(text, dialect_.delimiter, bare);
    return std::ranges::any_of(bare, [](std::string_view field) {
      return field.size() > 2 && field.starts_with('"') && field.find('"', 1) + 1 < field.size();
    });
  }

  void TakeHeldLinesBare() {
    LineSplitter lines(
        [&](const Line& line) { TakeBare({line.text, line.ending, first_held_line_ + line.number - 1}); });
    lines.Feed(held_);
    lines.Finish();
  }

  void Refuse(std::string_view text, std::string_view cause, std::string remedy) {
    const Error error = Error(Fault::kInvalid, "{}", cause).WithRemedy(std::move(remedy));
    if (!layout_) throw AtLine(first_held_line_, error);
    Reject(options_, first_held_line_, text, error);
  }

  void TakeFields(uint64_t line, std::string_view text) {
    if (IsBlank(fields_)) return;
    const bool is_header = !layout_;
    try {
      if (is_header) {
        SetLayout(fields_);
      } else {
        sink_.Add(layout_->RecordOf(fields_));
      }
    } catch (const Error& error) {
      if (is_header) throw AtLine(line, error);
      Reject(options_, line, text, error);
    }
  }

  const ReadOptions& options_;
  RecordSink& sink_;
  std::optional<char> delimiter_;
  Dialect dialect_;
  std::optional<CsvParser> parser_;
  std::optional<ColumnLayout> layout_;  // Once the columns are known.
  std::vector<std::string_view> fields_;

  std::string held_;
  size_t held_text_size_ = 0;  // Without the last line's ending.
  uint64_t first_held_line_ = 0;
  bool fits_bare_ = false;  // Each held line would be a record if its quotes were only text.
};

}  // namespace

std::unique_ptr<LineReader> MakeDelimitedReader(const ReadOptions& options, RecordSink& sink) {
  return std::make_unique<DelimitedReader>(options, sink);
}

}  // namespace cellfs
