#pragma once

#include <memory>
#include <string_view>

#include "store/model/database.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

// Snapshots and backup images. Each costs one flush, and is then only a list of files that it keeps from collection.

void TakeSnapshot(Core& core, Upkeep& upkeep, TableId table, std::string_view name);
std::unique_ptr<BackupImage> TakeBackupImage(Core& core, Upkeep& upkeep);

}  // namespace cellfs
