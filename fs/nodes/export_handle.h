#pragma once

#include <memory>

#include "fs/nodes/table_node.h"
#include "fs/records/export.h"

namespace cellfs {

// All that decides an export's bytes.
struct ExportSource {
  ExportFormat format{};
  std::shared_ptr<const TableView> view;
  ScanSpec spec;
  Duration timestamp_unit{};
  bool repeats = true;  // Whether the view gives the same answers each time.

  static ExportSource Of(Call& call, const TableNode& table, ExportFormat format);
  [[nodiscard]] std::unique_ptr<Exporter> Start() const { return MakeExporter(format, view, spec, timestamp_unit); }
};

// Makes the bytes as they are read, so it stops when its reader does. If `sized`, the kernel knows how many there are.
std::unique_ptr<Handle> OpenExport(ExportSource source, bool sized);

}  // namespace cellfs
