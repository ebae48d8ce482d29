// The formats with one record a row.

#include <vector>

#include "fs/records/export_steps.h"
#include "fs/records/field_text.h"
#include "fs/records/record.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

// As many as a spreadsheet holds. Every row pays a separator for each.
constexpr size_t kMaxColumns = 16383;

std::vector<Column> HeaderColumns(const TableView& view, const ScanSpec& spec) {
  try {
    return view.Columns(spec, kMaxColumns);
  } catch (const Error& error) {
    if (error.fault() != Fault::kTooLarge) throw;
    throw Error(Fault::kTooLarge, "CSV and TSV hold at most {} columns, and these rows have more", kMaxColumns)
        .WithRemedy("read @rows.jsonl, or select fewer with @columns=F:Q/");
  }
}

class DelimitedSteps : public ExportSteps {
 public:
  DelimitedSteps(std::string& out, const TableView& view, const ScanSpec& spec, FieldSyntax syntax)
      : syntax_(syntax),
        delimiter_(syntax == FieldSyntax::kCsv ? ',' : '\t'),
        columns_(HeaderColumns(view, spec)),
        scanner_(view.Scan(spec)) {
    const auto append_name = syntax == FieldSyntax::kCsv ? AppendCsvField : AppendTsvField;
    out += kKeyColumnName;
    for (const Column& column : columns_) {
      out += delimiter_;
      append_name(out, ColumnName(column.family, column.qualifier), Spaces::kTrimmed);
    }
    out += '\n';
  }

  bool Step(std::string& out, ValueWriter& values) override {
    if (!in_row_) {
      const auto row = scanner_->NextRow();
      if (!row) return false;
      AppendField(out, *row, syntax_);
      next_column_ = 0;
    }
    const ScannedCell* cell = scanner_->NextCell();
    in_row_ = cell != nullptr;
    while (next_column_ < columns_.size()) {
      const Column& column = columns_[next_column_++];
      out += delimiter_;
      if (in_row_ && column.qualifier == cell->qualifier && column.family == cell->family) {
        values.Start(out, cell->value, syntax_);
        return true;
      }
    }
    if (in_row_) {
      throw Error(Fault::kStale, "the column {} came after the header was written",
                  Quoted(ColumnName(cell->family, cell->qualifier)));
    }
    out += '\n';
    return true;
  }

 private:
  FieldSyntax syntax_;
  char delimiter_;
  std::vector<Column> columns_;
  std::unique_ptr<Scanner> scanner_;
  size_t next_column_ = 0;
  bool in_row_ = false;
};

class JsonLinesSteps : public ExportSteps {
 public:
  explicit JsonLinesSteps(std::unique_ptr<Scanner> scanner) : scanner_(std::move(scanner)) {}

  bool Step(std::string& out, ValueWriter& values) override {
    if (!in_row_) {
      const auto row = scanner_->NextRow();
      if (!row) return false;
      out += R"({"row":)";
      AppendJsonBytes(out, *row);
    }
    const ScannedCell* cell = scanner_->NextCell();
    in_row_ = cell != nullptr;
    if (in_row_) {
      out += ',';
      AppendJsonColumnName(out, cell->family, cell->qualifier);
      out += ':';
      values.Start(out, cell->value, FieldSyntax::kJson);
    } else {
      out += "}\n";
    }
    return true;
  }

 private:
  std::unique_ptr<Scanner> scanner_;
  bool in_row_ = false;
};

}  // namespace

std::unique_ptr<ExportSteps> StartDelimitedExport(std::string& out, const TableView& view, const ScanSpec& spec,
                                                  FieldSyntax syntax) {
  return std::make_unique<DelimitedSteps>(out, view, spec, syntax);
}

std::unique_ptr<ExportSteps> StartJsonLinesExport(const TableView& view, const ScanSpec& spec) {
  return std::make_unique<JsonLinesSteps>(view.Scan(spec));
}

}  // namespace cellfs
