#pragma once

#include <functional>
#include <memory>

#include "store/format/manifest.h"
#include "store/io/disk.h"

namespace cellfs {

struct BackupSummary {
  uint64_t copied_files = 0;
  uint64_t copied_bytes = 0;
  uint64_t kept_files = 0;  // Those that were there already.
  uint64_t removed_files = 0;
};

// Throws unless `target` is empty, or is a backup of that store to which nothing has been written since.
void CheckBackupTarget(const std::shared_ptr<Disk>& target, uint64_t store_id);

// Brings a target that has passed that check up to the manifest, durably. Cut short at any point, it leaves the
// earlier backup, or an empty store if there was none.
BackupSummary CopyBackup(const Manifest& manifest, Disk& source, Disk& target,
                         const std::function<void(uint64_t done_bytes, uint64_t all_bytes)>& progress);

}  // namespace cellfs
