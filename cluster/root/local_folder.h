#pragma once

#include <filesystem>
#include <memory>

#include "store/io/disk.h"

namespace cellfs {

// A local directory as a disk that throws kStale once the directory has lost its name.
std::shared_ptr<Disk> OpenLocalFolder(const std::filesystem::path& directory);

// Whether a living process has this file open for appending, through such a disk.
bool IsBeingWritten(const std::filesystem::path& file);

}  // namespace cellfs
