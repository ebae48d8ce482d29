#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "store/model/cell.h"
#include "store/model/scan.h"
#include "store/model/schema.h"

namespace cellfs {

// One table at one moment: every read of it gives the same answer, whatever is written meanwhile.
// A view and its scanners hold on to files and memory, so keep neither for longer than the job takes.
// A family that the table lacks reads as empty.
class TableView {
 public:
  virtual ~TableView() = default;

  [[nodiscard]] virtual const TableInfo& info() const = 0;
  // The time that this view shows.
  [[nodiscard]] virtual Timestamp time() const = 0;
  // The last commit that changed the table.
  [[nodiscard]] virtual Timestamp last_change() const = 0;
  // The table itself as a directory, whose entries are its rows.
  [[nodiscard]] virtual Directory AsDirectory() const = 0;
  [[nodiscard]] virtual std::vector<RegionInfo> Regions() const = 0;

  [[nodiscard]] virtual std::optional<Version> Get(std::string_view row, const Column& column) const = 0;
  // From the newest down.
  [[nodiscard]] virtual std::vector<Version> Versions(std::string_view row, const Column& column) const = 0;
  // No family means the row's own directory.
  [[nodiscard]] virtual std::optional<Directory> GetDirectory(std::string_view row,
                                                              std::optional<std::string_view> family) const = 0;
  // In order, at least the families in which the row has a directory.
  [[nodiscard]] virtual std::vector<std::string> PossibleFamilies(std::string_view /*row*/) const {
    std::vector<std::string> names;
    names.reserve(info().families.size());
    for (const Family& family : info().families) names.push_back(family.name);
    return names;
  }

  // A scanner may outlive its view.
  [[nodiscard]] virtual std::unique_ptr<Scanner> Scan(ScanSpec spec) const = 0;
  // Every put and tombstone in the range of rows of `spec`, history included.
  [[nodiscard]] virtual std::unique_ptr<RawScanner> ScanRaw(const ScanSpec& spec) const = 0;
  // The columns that such a scan would meet, in order. kTooLarge if there are more than `most`.
  [[nodiscard]] virtual std::vector<Column> Columns(const ScanSpec& spec, size_t most) const = 0;
};

}  // namespace cellfs
