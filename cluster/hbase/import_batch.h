#pragma once

#include <span>
#include <string>
#include <vector>

#include "cluster/hbase/cell_spool.h"
#include "cluster/hbase/server_clocks.h"
#include "cluster/hbase/table.h"

namespace cellfs::hbase {

// Versions that were put, and that HBase does not show.
struct HiddenVersions {
  uint64_t count = 0;
  std::vector<std::string> first_few;

  void Add(const KeyValue& cell);
  void Add(HiddenVersions more);
};

// Puts the cells, which are in order, and reads them back. Those of one column without a timestamp come first, and
// each becomes a version.
HiddenVersions StoreBatch(Table& table, ServerClocks& clocks, std::span<const SpooledCell> cells);

}  // namespace cellfs::hbase
