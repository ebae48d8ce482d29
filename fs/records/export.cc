#include "fs/records/export.h"

#include <utility>

#include "fs/records/export_steps.h"
#include "fs/records/failure_latch.h"

namespace cellfs {
namespace {

constexpr size_t kPartSize = 128 << 10;

uint64_t CountRows(const TableView& view, const ScanSpec& spec) {
  uint64_t rows = 0;
  for (const auto scanner = view.Scan(spec); scanner->NextRow();) ++rows;
  return rows;
}

class SteppingExporter : public Exporter {
 public:
  SteppingExporter(ExportFormat format, std::shared_ptr<const TableView> view, ScanSpec spec, Duration timestamp_unit)
      : format_(format), view_(std::move(view)), spec_(std::move(spec)), timestamp_unit_(timestamp_unit) {
    spec_.all_versions = format == ExportFormat::kCells;
    spec_.empty_rows = false;
  }

  bool Produce(std::string& out) override {
    const size_t start = out.size();
    // A step that failed may have passed a cell, so to go on would leave a silent gap.
    latch_.Run([&] {
      if (view_) steps_ = Start(out, *std::exchange(view_, nullptr));
      while (steps_ && out.size() - start < kPartSize) {
        if (values_.busy()) {
          values_.Continue(out);
        } else if (!steps_->Step(out, values_)) {
          steps_.reset();
        }
      }
    });
    return out.size() > start;
  }

 private:
  std::unique_ptr<ExportSteps> Start(std::string& out, const TableView& view) const {
    switch (format_) {
      case ExportFormat::kCsv:
        return StartDelimitedExport(out, view, spec_, FieldSyntax::kCsv);
      case ExportFormat::kTsv:
        return StartDelimitedExport(out, view, spec_, FieldSyntax::kTsv);
      case ExportFormat::kJsonLines:
        return StartJsonLinesExport(view, spec_);
      case ExportFormat::kCells:
        return StartDump(out, view, spec_, timestamp_unit_);
      case ExportFormat::kRaw:
        return StartRawExport(view, spec_, timestamp_unit_);
      case ExportFormat::kCount:
        out += std::to_string(CountRows(view, spec_)) + '\n';
        break;
    }
    return nullptr;
  }

  ExportFormat format_;
  std::shared_ptr<const TableView> view_;  // Until the start.
  ScanSpec spec_;
  Duration timestamp_unit_;
  std::unique_ptr<ExportSteps> steps_;  // From the start to the end.
  ValueWriter values_;
  FailureLatch latch_;
};

}  // namespace

std::unique_ptr<Exporter> MakeExporter(ExportFormat format, std::shared_ptr<const TableView> view, ScanSpec spec,
                                       Duration timestamp_unit) {
  return std::make_unique<SteppingExporter>(format, std::move(view), std::move(spec), timestamp_unit);
}

}  // namespace cellfs
