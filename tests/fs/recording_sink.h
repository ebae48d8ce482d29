#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "fs/records/record.h"

namespace cellfs {

// Notes each cell as `ROW/FAMILY:QUALIFIER[@TIMESTAMP][~TTL]=VALUE`.
struct RecordingSink : RecordSink {
  void Declare(const Family& family) override { families.push_back(family); }
  void AddLeadingBytes(std::string_view bytes) override { leading += bytes; }
  void Add(const Record& record) override {
    CheckRowKey(record.row);
    attributes = record.attributes;
    for (const RecordCell& cell : record.cells) {
      cells.push_back(fmt::format("{}/{}:{}{}{}={}{}", record.row, cell.family, cell.qualifier,
                                  record.timestamp ? fmt::format("@{}", *record.timestamp) : "",
                                  record.ttl ? fmt::format("~{}", record.ttl->count()) : "", std::exchange(leading, ""),
                                  cell.value));
    }
  }

  std::vector<Family> families;
  std::vector<std::string> cells;
  std::optional<Attributes> attributes;  // Of the last record.
  std::string leading;
};

}  // namespace cellfs
