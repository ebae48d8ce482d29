#pragma once

#include "store/model/error.h"
#include "store/model/table_view.h"

namespace cellfs {

// TableView::Columns, by a whole scan.
std::vector<Column> ScanColumns(const TableView& view, ScanSpec spec, size_t most);
Error TooManyColumns(size_t most);

}  // namespace cellfs
