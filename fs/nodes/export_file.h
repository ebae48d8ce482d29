#pragma once

#include <memory>
#include <string_view>

#include "fs/nodes/table_node.h"

namespace cellfs {

// The export of the table that has this name, or null.
std::shared_ptr<Node> MakeExportFile(Call& call, const std::shared_ptr<TableNode>& table, std::string_view name);

}  // namespace cellfs
