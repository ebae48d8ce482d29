#pragma once

#include <memory>
#include <string_view>

#include "fs/nodes/control_command.h"
#include "fs/nodes/table_node.h"

namespace cellfs {

// Carries out what was written to the table's @ctl.
void Control(Call& call, const std::shared_ptr<TableNode>& table, std::string_view text);

}  // namespace cellfs
