#pragma once

#include <memory>

#include "store/model/table_view.h"
#include "store/region/region_reader.h"
#include "store/region/table_state.h"

namespace cellfs {

// A table's state and the point at which it is read.
struct ViewBasis {
  std::shared_ptr<FileSet> files;
  std::shared_ptr<const TableState> state;
  const TableSchema* schema = nullptr;  // One of the state's.
  ReadPoint point;
  Timestamp last_change = 0;
  Timestamp rows_changed = 0;

  [[nodiscard]] RegionReader Reader(const Region& region) const { return {*files, region, *schema, point}; }
  [[nodiscard]] RegionReader ReaderOf(std::string_view row) const { return Reader(state->RegionOf(row)); }
};

std::shared_ptr<const TableView> MakeView(ViewBasis basis);
std::unique_ptr<Scanner> MakeScanner(ViewBasis basis, ScanSpec spec);
std::unique_ptr<RawScanner> MakeRawScanner(ViewBasis basis, ScanSpec spec);

}  // namespace cellfs
