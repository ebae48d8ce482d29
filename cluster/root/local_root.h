#pragma once

#include <filesystem>
#include <memory>

#include "cluster/root/shared_root.h"

namespace cellfs {

// For the servers of one machine.
std::shared_ptr<SharedRoot> OpenLocalRoot(const std::filesystem::path& directory);

}  // namespace cellfs
