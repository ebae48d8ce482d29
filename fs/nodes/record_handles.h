#pragma once

#include <memory>

#include "fs/nodes/table_node.h"
#include "fs/records/import.h"

namespace cellfs {

// The opens of @import.* and @mutate. The table's node outlives them.

std::unique_ptr<Handle> OpenImport(Call& call, TableNode& table, ImportFormat format);
std::unique_ptr<Handle> OpenMutate(Call& call, TableNode& table, int flags);

}  // namespace cellfs
