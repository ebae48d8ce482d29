#include "store/model/scanned_columns.h"

#include <set>

namespace cellfs {

std::vector<Column> ScanColumns(const TableView& view, ScanSpec spec, size_t most) {
  spec.detail = ScanDetail::kCellKeys;
  std::set<Column> columns;
  Column column;
  for (const auto scanner = view.Scan(std::move(spec)); scanner->NextRow();) {
    while (const ScannedCell* cell = scanner->NextCell()) {
      column.family = cell->family;
      column.qualifier = cell->qualifier;
      columns.insert(column);
      if (columns.size() > most) throw TooManyColumns(most);
    }
  }
  return {columns.begin(), columns.end()};
}

Error TooManyColumns(size_t most) { return {Fault::kTooLarge, "the rows have more than {} different columns", most}; }

}  // namespace cellfs
