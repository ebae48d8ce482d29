#pragma once

#include <filesystem>
#include <memory>

#include "store/io/disk.h"

namespace cellfs {

// A directory of this machine. Files are private to their owner, and few are open at a time.
std::shared_ptr<Disk> OpenLocalDisk(const std::filesystem::path& directory);

}  // namespace cellfs
