#pragma once

#include "store/model/database.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

// As the functions of Database with these names.

MutationResult Mutate(Core& core, Upkeep& upkeep, TableId table, const Mutation& mutation, const Rider& rider = {});
MutationResult MoveCell(Core& core, const CellAddress& from, const CellAddress& to, IfExists if_exists,
                        std::span<const Operation> first, const Rider& rider = {});

}  // namespace cellfs
