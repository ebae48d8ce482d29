#pragma once

#include "cluster/hbase/row_plan.h"
#include "cluster/hbase/server_clocks.h"

namespace cellfs::hbase {

// How long until the server's clock is past all that is dated a little ahead, in the row or in the mutation.
Millis TimeToWait(const RowState& row, const Mutation& mutation);

enum class Probe : uint8_t {
  kNone,
  kPermission,  // Also throws unless the user may put to the first column.
};

// All that a plan of the mutation needs, in one call.
RowState ReadForWrite(Table& table, ServerClocks& clocks, const Mutation& mutation, Probe probe = Probe::kNone);

}  // namespace cellfs::hbase
