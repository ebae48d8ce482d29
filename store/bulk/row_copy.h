#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "store/bulk/loader.h"

namespace cellfs {

// Reads a scan of all versions a column at a time.
class ColumnStream {
 public:
  // The scanner has just moved to a row. Null for a row without cells.
  explicit ColumnStream(Scanner* scanner) : scanner_(scanner), next_(scanner ? scanner->NextCell() : nullptr) {
    Next();
  }

  void Next();
  [[nodiscard]] bool done() const { return versions_.empty(); }
  [[nodiscard]] const Column& column() const { return column_; }
  // From the newest down.
  [[nodiscard]] const std::vector<Version>& versions() const { return versions_; }

 private:
  Scanner* scanner_;
  const ScannedCell* next_;
  Column column_;
  std::vector<Version> versions_;
};

// Gives a column that is empty by then these versions, with their timestamps.
void LoadVersions(Loader& loader, ImportFamily family, std::string_view row, std::string_view qualifier,
                  std::span<const Version> versions);
// `witness` is the qualifier of a cell in it, if it is a family's.
void LoadDirectory(Loader& loader, ImportFamily family, std::string_view row, const Attributes& attributes, bool empty,
                   std::string_view witness = {});
void LoadTombstone(Loader& loader, ImportFamily family, EntryType type, std::string_view row,
                   std::string_view qualifier = {});

}  // namespace cellfs
