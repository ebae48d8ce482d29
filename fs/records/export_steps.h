#pragma once

#include <memory>
#include <string>

#include "fs/records/value_writer.h"
#include "store/model/scan.h"
#include "store/model/table_view.h"

namespace cellfs {

// One format's export, in short steps.
class ExportSteps {
 public:
  virtual ~ExportSteps() = default;

  // Appends a little, and may leave a large value with `values` to finish before the next step.
  // Returns false if that was the last step.
  virtual bool Step(std::string& out, ValueWriter& values) = 0;
};

// Each appends the header, if its format has one.
std::unique_ptr<ExportSteps> StartDelimitedExport(std::string& out, const TableView& view, const ScanSpec& spec,
                                                  FieldSyntax syntax);
std::unique_ptr<ExportSteps> StartJsonLinesExport(const TableView& view, const ScanSpec& spec);
std::unique_ptr<ExportSteps> StartDump(std::string& out, const TableView& view, const ScanSpec& spec, Duration unit);
std::unique_ptr<ExportSteps> StartRawExport(const TableView& view, const ScanSpec& spec, Duration unit);

}  // namespace cellfs
