#pragma once

#include <memory>

#include "store/model/import.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

// The rider's one counter is the number of rows.
std::unique_ptr<Import> MakeImport(Core& core, Upkeep& upkeep, TableId table, const Attributes& attributes,
                                   Rider rider = {});

}  // namespace cellfs
