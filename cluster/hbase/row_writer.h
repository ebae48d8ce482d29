#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "cluster/hbase/row_plan.h"
#include "cluster/hbase/server_clocks.h"
#include "store/model/interruptible_mutex.h"

namespace cellfs::hbase {

// Puts, appends, counters and deletes. A write reads the row, sends its plan on condition that what it built on is
// unchanged, and reads its cells back in the same call: that tells their timestamps, and that nothing hides them.
class RowWriter {
 public:
  explicit RowWriter(ServerClocks& clocks) : clocks_(clocks) {}

  MutationResult Write(Table& table, const Mutation& mutation);
  // Throws what a put would.
  void CheckPut(Table& table, const CellAddress& cell, std::optional<Timestamp> timestamp);

 private:
  // Two writes of a cell within one millisecond would be one version. So the rows that share a turn take it in order,
  // a millisecond apart.
  struct Turn {
    InterruptibleMutex mutex;
    SteadyClock::time_point free;
  };

  ServerClocks& clocks_;
  std::array<Turn, 8192> turns_;
};

}  // namespace cellfs::hbase
