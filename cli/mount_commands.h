#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cellfs {

struct MountRequest {
  std::filesystem::path store;
  std::filesystem::path directory;
  bool foreground = false;
  std::vector<std::string> options;  // -o, split at commas.
};

inline constexpr const char* kMountOptionsHelp =
    "With commas between: ro; sync (every close waits for the disk); allow_other (other users get in, and modes are "
    "enforced); memory=SIZE (for all caches and write buffers, default 512M)";

void RunMount(const MountRequest& request);
// Returns when the store is closed.
void RunUnmount(const std::filesystem::path& directory);

}  // namespace cellfs
