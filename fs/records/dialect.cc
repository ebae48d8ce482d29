#include "fs/records/dialect.h"

#include <algorithm>
#include <string>

namespace cellfs {
namespace {

constexpr std::string_view kDelimiters = ",;\t";

// The possible delimiters of a line, in order, without those inside quotes.
std::string BareDelimiters(std::string_view line) {
  std::string found;
  bool in_quotes = false;
  bool may_open = true;
  for (const char byte : line) {
    if (byte == '"' && (in_quotes || may_open)) {
      in_quotes = !in_quotes;
      may_open = true;
    } else if (!in_quotes && byte != ' ') {
      may_open = kDelimiters.find(byte) != std::string_view::npos;
      if (may_open) found += byte;
    }
  }
  return found;
}

char DetectDelimiter(std::string_view line, const ReadOptions& options) {
  const bool expects_tabs = options.format == TextFormat::kTsv || HasImportTsvColumns(options);
  const bool has_tab = line.find('\t') != std::string_view::npos;
  if (expects_tabs && has_tab) return '\t';
  const std::string found = BareDelimiters(line);
  if (found.empty()) return expects_tabs || has_tab ? '\t' : ',';

  const auto count = [&](char delimiter) { return static_cast<size_t>(std::ranges::count(found, delimiter)); };
  const auto fits = [&](char delimiter) { return count(delimiter) + 1 == options.columns.size(); };
  if (std::ranges::count_if(kDelimiters, fits) == 1) return *std::ranges::find_if(kDelimiters, fits);
  // Names hold commas and semicolons, but hardly tabs.
  const char first = found.front();
  if (line.starts_with(std::string(kKeyColumnName) + first) || 2 * count(first) > found.size()) return first;
  if (count('\t') > 0) return '\t';
  throw Error(Fault::kInvalid, "either commas or semicolons may separate the fields of {}", Quoted(line))
      .WithRemedy("use cellfs import --delimiter, or add a first line such as sep=;");
}

bool IsPadded(std::string_view header, char delimiter) {
  const size_t first = header.find(delimiter);
  for (size_t at = first; at != std::string_view::npos; at = header.find(delimiter, at + 1)) {
    if (!header.substr(at + 1).starts_with(' ')) return false;
  }
  return first != std::string_view::npos;
}

}  // namespace

bool HasImportTsvColumns(const ReadOptions& options) { return std::ranges::count(options.columns, kImportTsvKey) > 0; }

std::optional<char> DeclaredDelimiter(std::string_view line) {
  constexpr std::string_view kStart = "sep=";
  if (!line.starts_with(kStart) || line.size() != kStart.size() + 1) return std::nullopt;
  return line.back();
}

Dialect DetectDialect(std::string_view first_line, std::optional<char> delimiter, const ReadOptions& options) {
  Dialect dialect{.delimiter = delimiter ? *delimiter : DetectDelimiter(first_line, options)};
  const bool is_header = options.columns.empty();
  dialect.padded = is_header && IsPadded(first_line, dialect.delimiter);
  if (options.format == TextFormat::kCsv) return dialect;
  if (HasImportTsvColumns(options)) {
    dialect.quoting = Dialect::Quoting::kNever;
    dialect.escaping = Dialect::Escaping::kNone;
  } else if (dialect.delimiter == '\t') {
    const bool has_quoted_field = first_line.starts_with('"') || first_line.find("\t\"") != std::string_view::npos;
    if (!(is_header && has_quoted_field) && !dialect.padded) dialect.quoting = Dialect::Quoting::kWhereNeeded;
    dialect.escaping = Dialect::Escaping::kTsv;
  }
  return dialect;
}

}  // namespace cellfs
