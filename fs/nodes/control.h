#pragma once

#include <memory>
#include <string_view>

#include "fs/nodes/table_node.h"

namespace cellfs {

inline constexpr std::string_view kCommands =
    "flush, compact, purge, split [ROW], merge ROW, drop-family F, truncate, drop, restore TIME|SNAPSHOT [PREFIX]";

// Carries out what was written to the table's @ctl.
void Control(Call& call, const std::shared_ptr<TableNode>& table, std::string_view text);

}  // namespace cellfs
