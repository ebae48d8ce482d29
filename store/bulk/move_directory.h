#pragma once

#include "store/model/database.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

void MoveDirectory(Core& core, Upkeep& upkeep, const DirectoryAddress& from, const DirectoryAddress& to,
                   IfExists if_exists, const Rider& rider = {});

}  // namespace cellfs
