// The formats with one record a version.

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "fs/records/dump_format.h"
#include "fs/records/export_steps.h"
#include "fs/records/field_text.h"
#include "fs/text/units.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

void AppendMember(std::string& out, std::string_view name, std::optional<int64_t> number) {
  if (!number) return;
  const fmt::format_int digits(*number);
  out.append(",\"").append(name).append("\":").append(digits.data(), digits.size());
}

void AppendTtl(std::string& out, std::optional<Duration> ttl) {
  if (ttl) fmt::format_to(std::back_inserter(out), R"(,"ttl":"{}")", FormatDuration(*ttl));
}

void OpenRecord(std::string& out, std::string_view row, const ScannedCell& cell, Duration unit) {
  out += R"({"row":)";
  AppendJsonBytes(out, row);
  out += R"(,"column":)";
  AppendJsonColumnName(out, cell.family, cell.qualifier);
  AppendMember(out, "ts", cell.timestamp / unit.count());
  AppendTtl(out, cell.ttl);
}

void AppendDumpHeader(std::string& out, const TableInfo& table, const ScanSpec& spec, Duration unit) {
  if (table.families_hidden) {
    throw Error(Fault::kDenied, "a dump holds the table's schema, which this user may not read")
        .WithRemedy("read @rows.jsonl, or get the CREATE or ADMIN grant on the table");
  }
  out += fmt::format(R"({{"format":"{}","version":{},"timestamp_unit":"{}","families":[)", kDumpFormat, kDumpVersion,
                     NameOfUnit(unit));
  std::string_view separator;
  for (const auto& [name, settings] : table.families) {
    if (!spec.columns.empty() && std::ranges::count(spec.columns, name, &ColumnFilter::family) == 0) continue;
    out += std::exchange(separator, ",");
    out += R"({"name":)";
    AppendJsonBytes(out, name);
    AppendMember(out, "versions", settings.versions);
    AppendMember(out, "min_versions", settings.min_versions);
    AppendTtl(out, settings.ttl);
    out += settings.compression == Compression::kZstd ? R"(,"compression":"zstd"})" : R"(,"compression":"none"})";
  }
  out += "]}\n";
}

class DumpSteps : public ExportSteps {
 public:
  DumpSteps(std::unique_ptr<Scanner> scanner, Duration unit) : scanner_(std::move(scanner)), unit_(unit) {}

  bool Step(std::string& out, ValueWriter& values) override {
    if (written_ < size_) {
      out += R"({"more":)";
    } else if (const ScannedCell* cell = NextCell()) {
      BeginCell(out, *cell);
    } else {
      out += fmt::format("{{\"end\":true,\"cells\":{}}}\n", cells_);
      return false;
    }
    const uint64_t begin = std::exchange(written_, std::min(size_, written_ + kDumpPartSize));
    values.StartPart(out, value_, begin, written_, FieldSyntax::kJson, "}\n");
    return true;
  }

 private:
  const ScannedCell* NextCell() {
    const ScannedCell* cell = row_ ? scanner_->NextCell() : nullptr;
    while (cell == nullptr && (row_ = scanner_->NextRow())) cell = scanner_->NextCell();
    return cell;
  }

  void BeginCell(std::string& out, const ScannedCell& cell) {
    ++cells_;
    value_ = cell.value;
    size_ = value_.size();
    written_ = 0;
    OpenRecord(out, row_.value_or(""), cell, unit_);
    AppendMember(out, "mode", cell.attributes.mode);
    AppendMember(out, "uid", cell.attributes.uid);
    AppendMember(out, "gid", cell.attributes.gid);
    AppendMember(out, "mtime_ns", cell.attributes.mtime_ns);
    if (size_ > kDumpPartSize) AppendMember(out, "size", size_);
    out += R"(,"value":)";
  }

  std::unique_ptr<Scanner> scanner_;
  Duration unit_;
  std::optional<std::string_view> row_;
  uint64_t cells_ = 0;
  ValueView value_;
  uint64_t size_ = 0;
  uint64_t written_ = 0;
};

class RawSteps : public ExportSteps {
 public:
  RawSteps(std::unique_ptr<RawScanner> scanner, Duration unit) : scanner_(std::move(scanner)), unit_(unit) {}

  bool Step(std::string& out, ValueWriter& values) override {
    const RawCell* cell = scanner_->Next();
    if (cell == nullptr) return false;
    OpenRecord(out, cell->row, *cell, unit_);
    AppendMember(out, "commit", cell->commit / unit_.count());
    out.append(R"(,"type":")").append(NameOf(cell->type)) += '"';
    if (cell->type == EntryType::kPut) {
      out += R"(,"value":)";
      values.Start(out, cell->value, FieldSyntax::kJson, "}\n");
    } else {
      out += "}\n";
    }
    return true;
  }

 private:
  std::unique_ptr<RawScanner> scanner_;
  Duration unit_;
};

}  // namespace

std::unique_ptr<ExportSteps> StartDump(std::string& out, const TableView& view, const ScanSpec& spec, Duration unit) {
  AppendDumpHeader(out, view.info(), spec, unit);
  return std::make_unique<DumpSteps>(view.Scan(spec), unit);
}

std::unique_ptr<ExportSteps> StartRawExport(const TableView& view, const ScanSpec& spec, Duration unit) {
  return std::make_unique<RawSteps>(view.ScanRaw(spec), unit);
}

}  // namespace cellfs
