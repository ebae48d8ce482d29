#pragma once

#include "store/upkeep/upkeep.h"

namespace cellfs {

// As Database::Purge. Dropped tables that last had this one's name are erased with it.
void Purge(Core& core, Upkeep& upkeep, TableId table);

}  // namespace cellfs
