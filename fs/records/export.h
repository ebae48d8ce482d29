#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "store/model/scan.h"
#include "store/model/table_view.h"

namespace cellfs {

enum class ExportFormat : uint8_t { kCsv, kTsv, kJsonLines, kCells, kRaw, kCount };

// A view of a table as a stream of text, in bounded memory.
class Exporter {
 public:
  virtual ~Exporter() = default;

  // Appends the next part, of about 128 to 256 KB. Returns false, with nothing appended, once nothing is left.
  virtual bool Produce(std::string& out) = 0;
};

// Reads nothing before the first Produce.
std::unique_ptr<Exporter> MakeExporter(ExportFormat format, std::shared_ptr<const TableView> view, ScanSpec spec,
                                       Duration timestamp_unit);

}  // namespace cellfs
