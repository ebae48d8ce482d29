#include "fs/records/csv_parser.h"

#include <csv.h>

#include <new>

namespace cellfs {
namespace {

constexpr size_t kBufferStep = 64 << 10;

int IsSpace(unsigned char byte) { return byte == ' '; }
int Never(unsigned char /*byte*/) { return 0; }

}  // namespace

void SplitFields(std::string_view line, char delimiter, std::vector<std::string_view>& fields) {
  fields.clear();
  for (size_t end = 0; end != std::string_view::npos && fields.size() <= kMaxFields; line.remove_prefix(end + 1)) {
    end = line.find(delimiter);
    fields.push_back(line.substr(0, end));
  }
}

CsvParser::CsvParser(char delimiter, Spaces spaces) : parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), CSV_STRICT);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter));
  csv_set_space_func(parser_.get(), spaces == Spaces::kTrimmed && delimiter != ' ' ? IsSpace : Never);
  csv_set_blk_size(parser_.get(), kBufferStep);
}

CsvParser::~CsvParser() { csv_free(parser_.get()); }

void CsvParser::BeginRecord() {
  csv_fini(parser_.get(), nullptr, nullptr, nullptr);
  bytes_.clear();
  field_ends_.clear();
  complete_ = false;
}

CsvParser::Outcome CsvParser::Take(const Line& line) {
  if (!Parse(line.text) || !Parse(line.ending.empty() ? "\n" : line.ending)) return Outcome::kTextAfterQuote;
  return complete_ ? Outcome::kComplete : Outcome::kInQuotes;
}

void CsvParser::GetFields(std::vector<std::string_view>& fields) const {
  fields.clear();
  size_t start = 0;
  for (const size_t end : field_ends_) {
    fields.emplace_back(bytes_.data() + start, end - start);
    start = end;
  }
}

bool CsvParser::Parse(std::string_view bytes) {
  const auto parse = [this](std::string_view part, unsigned char options) {
    const auto on_field = [](void* field, size_t size, void* context) {
      auto& self = *static_cast<CsvParser*>(context);
      if (self.field_ends_.size() > kMaxFields) return;
      self.bytes_.append(static_cast<const char*>(field), size);
      self.field_ends_.push_back(self.bytes_.size());
    };
    const auto on_record = [](int /*ending*/, void* context) { static_cast<CsvParser*>(context)->complete_ = true; };
    csv_set_opts(parser_.get(), options);
    return csv_parse(parser_.get(), part.data(), part.size(), on_field, on_record, this);
  };
  while (true) {
    bytes.remove_prefix(parse(bytes, CSV_STRICT));
    if (bytes.empty()) return true;
    if (csv_error(parser_.get()) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_->quoted != 0) return false;
    // Strict mode stopped at a quote in a bare field. Lenient mode is kept to that byte, as it can swallow lines.
    bytes.remove_prefix(parse(bytes.substr(0, 1), 0));
  }
}

}  // namespace cellfs
