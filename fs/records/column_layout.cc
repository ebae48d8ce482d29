#include "fs/records/column_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fs/records/csv_parser.h"
#include "fs/records/line_reader.h"
#include "fs/text/units.h"

namespace cellfs {
namespace {

constexpr std::string_view kHeaderRemedy = "the first line must name every column: remove any title above it";

Timestamp TimestampOf(std::string_view field) {
  const auto timestamp = ParseInteger<Timestamp>(field);
  if (!timestamp) throw Error(Fault::kInvalid, "{} is not a timestamp", Quoted(field));
  CheckTimestamp(*timestamp);
  return *timestamp;
}

std::optional<Duration> TtlOf(std::string_view milliseconds) {
  if (milliseconds.empty() || ParseCount(milliseconds) == 0) return std::nullopt;
  return ParseDuration(std::string(milliseconds) + "ms");
}

}  // namespace

ColumnLayout::ColumnLayout(std::span<const std::string_view> names, Dialect::Escaping escaping,
                           const ReadOptions& options)
    : options_(options), escaping_(escaping), import_tsv_(HasImportTsvColumns(options)) {
  if (names.size() > kMaxFields) throw Error(Fault::kTooLarge, "the header has more than {} columns", kMaxFields);
  for (const std::string_view name : names) names_.emplace_back(Decode(name, Spaces::kTrimmed));
  FindKeyFields();
  for (size_t index = 0; index < width(); ++index) {
    if (std::ranges::count(key_fields_, index) == 0) AddField(index);
  }
  std::vector<RecordCell> cells(cell_fields_.size());
  std::ranges::transform(cell_fields_, cells.begin(), &CellField::cell);
  RefuseRepeatedColumns(std::move(cells));
  // ImportTsv lets a line stop short.
  fewest_fields_ = import_tsv_ ? std::max({size_t{1}, key_fields_.front(), timestamp_field_.value_or(0)}) + 1 : width();
}

void ColumnLayout::FindKeyFields() {
  if (import_tsv_ && !options_.key.empty()) throw Error(Fault::kInvalid, "--key cannot go with {}", kImportTsvKey);
  for (const std::string& name : import_tsv_ ? std::vector{std::string(kImportTsvKey)} : options_.key) {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) {
      throw Error(Fault::kInvalid, "the key column {} is not among {}", Quoted(name),
                  Quoted(fmt::to_string(fmt::join(names_, ","))));
    }
    key_fields_.push_back(static_cast<size_t>(found - names_.begin()));
  }
  if (key_fields_.empty()) {
    // An export whose columns were moved would otherwise be keyed by one of its cells.
    if (names_.front().find(':') != std::string::npos && std::ranges::count(names_, kKeyColumnName) > 0) {
      throw Error(Fault::kInvalid, "either the first column, {}, or \"row\" may be the key", Quoted(names_.front()))
          .WithRemedy("move the key to the front, or name it with cellfs import --key");
    }
    key_fields_.push_back(0);
  }
  for (const size_t index : key_fields_) {
    if (!names_[index].empty() && std::ranges::count(names_, names_[index]) > 1) {
      throw Error(Fault::kInvalid, "the column {} is repeated", Quoted(names_[index]));
    }
  }
}

void ColumnLayout::AddField(size_t index) {
  const std::string& name = names_[index];
  if (name.empty()) {
    unnamed_fields_.push_back(index);
  } else if (!import_tsv_ || name.find(':') != std::string::npos) {
    cell_fields_.push_back({index, CellOfColumn(name, options_)});
    CheckQualifier(cell_fields_.back().cell.qualifier);
  } else if (name == kImportTsvTimestamp && !timestamp_field_) {
    timestamp_field_ = index;
  } else if (name == kImportTsvTtl && !ttl_field_) {
    ttl_field_ = index;
  } else if (name.starts_with("HBASE_")) {
    throw Error(Fault::kInvalid, "the column {} is repeated or not supported", Quoted(name));
  } else {
    // To ImportTsv a name alone is a family, with the empty qualifier.
    cell_fields_.push_back({index, {.family = name}});
  }
}

void ColumnLayout::DeclareFamilies(RecordSink& sink) const {
  for (const CellField& field : cell_fields_) sink.Declare({.name = std::string(field.cell.family)});
}

const Record& ColumnLayout::RecordOf(std::span<const std::string_view> fields) {
  CheckShape(fields);
  unescaped_.clear();
  record_.row = KeyOf(fields);
  record_.cells.clear();
  for (const auto& [index, cell] : cell_fields_) {
    if (index >= fields.size() || fields[index].empty()) continue;
    record_.cells.emplace_back(cell).value = Decode(fields[index]);
  }
  if (timestamp_field_) record_.timestamp = TimestampOf(fields[*timestamp_field_]);
  if (ttl_field_) record_.ttl = TtlOf(*ttl_field_ < fields.size() ? fields[*ttl_field_] : "");
  return record_;
}

void ColumnLayout::CheckShape(std::span<const std::string_view> fields) const {
  const bool has_header = options_.columns.empty();
  if (cell_fields_.empty()) {
    throw Error(Fault::kInvalid, "{} names no column but the key {}", has_header ? "the header" : "--columns",
                Quoted(names_[key_fields_.front()]))
        .WithRemedy("remove any title above the header; if the delimiter is unusual, use cellfs import --delimiter");
  }
  if (fields.size() < fewest_fields_ || fields.size() > width()) {
    throw Error(Fault::kInvalid, "the record has {} field{}, but {} has {}", fields.size(),
                fields.size() == 1 ? "" : "s", has_header ? "the header" : "--columns", width())
        .WithRemedy("give every record a field for each column, and quote fields that hold the delimiter");
  }
  for (const size_t index : unnamed_fields_) {
    if (index >= fields.size() || fields[index].empty()) continue;
    throw Error(Fault::kInvalid, "column {} has no name, but holds {}", index + 1, Quoted(fields[index]))
        .WithRemedy(std::string(kHeaderRemedy));
  }
  // The first field is left out, since a second file's header may come with a byte order mark.
  if (has_header && std::ranges::equal(fields.subspan(1), std::span(names_).subspan(1)) &&
      fields[0].ends_with(names_[0])) {
    throw Error(Fault::kInvalid, "the header comes again").WithRemedy("import each file by itself");
  }
}

std::string_view ColumnLayout::KeyOf(std::span<const std::string_view> fields) {
  if (key_fields_.size() == 1) return Decode(fields[key_fields_.front()]);
  key_parts_.clear();
  for (const size_t index : key_fields_) key_parts_.push_back(Decode(fields[index]));
  return JoinKey(key_parts_, joined_key_);
}

std::string_view ColumnLayout::Decode(std::string_view field, Spaces spaces) {
  if (escaping_ == Dialect::Escaping::kFormulaGuard) return WithoutFormulaGuard(field);
  if (escaping_ == Dialect::Escaping::kTsv && field.starts_with(kTsvEscapeStart)) {
    if (auto bytes = UnescapeTsvField(field, spaces)) return unescaped_.emplace_front(std::move(*bytes));
  }
  return field;
}

}  // namespace cellfs
