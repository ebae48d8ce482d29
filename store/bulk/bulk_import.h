#pragma once

#include <memory>

#include "store/model/import.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

std::unique_ptr<Import> MakeImport(Core& core, Upkeep& upkeep, TableId table, const Attributes& attributes);

}  // namespace cellfs
