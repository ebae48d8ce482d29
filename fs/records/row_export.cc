// The formats with one record a row.

#include <array>
#include <vector>

#include "fs/records/export_steps.h"
#include "fs/records/field_text.h"
#include "fs/records/record.h"
#include "fs/records/text_batch.h"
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

inline bool IsOf(const ScannedCell& cell, const Column& column) {
  return SameName(cell.qualifier, column.qualifier) && SameName(cell.family, column.family);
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
    TextBatch text(out);
    const PlainFields& plain = syntax_ == FieldSyntax::kCsv ? kPlainCsv : kPlainTsv;
    while (!text.is_full() && !values.busy()) {
      if (!in_row_) {
        const auto row = scanner_->NextRow();
        if (!row) {
          text.Flush();
          return false;
        }
        if (!text.AddIfPlain(*row, plain)) AppendField(text.Flush(), *row, syntax_);
        next_column_ = 0;
      }
      const ScannedCell* cell = scanner_->NextCell();
      in_row_ = cell != nullptr;
      MoveToColumn(text, cell);
      if (cell && (!cell->value.extents.empty() || !text.AddIfPlain(cell->value.tail, plain))) {
        values.Start(text.Flush(), cell->value, syntax_);
      }
    }
    text.Flush();
    return true;
  }

 private:
  // Without a cell, to the next line.
  void MoveToColumn(TextBatch& text, const ScannedCell* cell) {
    while (next_column_ < columns_.size()) {
      const Column& column = columns_[next_column_++];
      text.Add(delimiter_);
      if (cell && IsOf(*cell, column)) return;
    }
    if (cell) {
      throw Error(Fault::kBusy, "the column {} came after the header was written",
                  Quoted(ColumnName(cell->family, cell->qualifier)))
          .WithRemedy("export again, or read @rows.jsonl");
    }
    text.Add('\n');
  }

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
    TextBatch text(out);
    while (!text.is_full() && !values.busy()) {
      if (!in_row_) {
        const auto row = scanner_->NextRow();
        if (!row) {
          text.Flush();
          return false;
        }
        text.Add(R"({"row":)");
        if (!text.AddQuotedIfPlain(*row, kPlainJson)) AppendJsonBytes(text.Flush(), *row);
        place_ = 0;
      }
      const ScannedCell* cell = scanner_->NextCell();
      in_row_ = cell != nullptr;
      if (!cell) {
        text.Add("}\n");
        continue;
      }
      text.Add(MemberStart(*cell));
      if (!cell->value.extents.empty() || !text.AddQuotedIfPlain(cell->value.tail, kPlainJson)) {
        values.Start(text.Flush(), cell->value, FieldSyntax::kJson);
      }
    }
    text.Flush();
    return true;
  }

 private:
  struct Member {
    Column column;
    std::string start;
  };

  // Rows tend to have the same columns, so the spelling at each place of the last one is kept.
  std::string_view MemberStart(const ScannedCell& cell) {
    Member& member = members_.at(place_++ % members_.size());
    if (!IsOf(cell, member.column)) {
      member.column.family = cell.family;
      member.column.qualifier = cell.qualifier;
      member.start = ',';
      AppendJsonColumnName(member.start, cell.family, cell.qualifier);
      member.start += ':';
    }
    return member.start;
  }

  std::array<Member, 32> members_;
  size_t place_ = 0;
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
