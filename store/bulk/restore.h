#pragma once

#include <string_view>

#include "store/upkeep/upkeep.h"

namespace cellfs {

// Writes what differs between `past` and the present as one new commit, so a restore can itself be undone.
// Writers to the table wait meanwhile.
void Restore(Core& core, Upkeep& upkeep, TableId table, const ViewBasis& past, std::string_view prefix);

}  // namespace cellfs
