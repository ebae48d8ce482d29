#pragma once

#include <filesystem>

namespace cellfs {

// Prints what is mounted there and how it does. Throws if its daemon or its servers do not answer.
void RunMountStatus(const std::filesystem::path& directory);

}  // namespace cellfs
