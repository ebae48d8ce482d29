#pragma once

#include <memory>
#include <string_view>

#include "fs/nodes/table_node.h"

namespace cellfs {

// What manages or writes to the table under this hidden name, or null.
std::shared_ptr<Node> MakeTableFile(const std::shared_ptr<TableNode>& table, std::string_view name);

}  // namespace cellfs
