#pragma once

#include <memory>
#include <string_view>

#include "store/model/database.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

// Snapshots and backup images. Each costs one flush, and is then only a list of files that it keeps from collection.

void TakeSnapshot(Core& core, Upkeep& upkeep, TableId table, std::string_view name);
// The regions of a flushed state, as a snapshot with this schema keeps them.
TableState Freeze(const TableState& state, std::shared_ptr<const TableSchema> schema);

std::unique_ptr<BackupImage> TakeBackupImage(Core& core, Upkeep& upkeep);
// Of tables that need not be the core's own. Their meta is written among the core's files.
std::unique_ptr<BackupImage> MakeBackupImage(Core& core, uint64_t store_id, Flusher::Captured captured);

}  // namespace cellfs
