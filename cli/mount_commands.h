#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cellfs {

struct MountRequest {
  std::string store;
  std::filesystem::path directory;
  bool foreground = false;
  std::vector<std::string> options;  // -o, split at commas.
};

void RunMount(const MountRequest& request);
// Returns when the store is closed.
void RunUnmount(const std::filesystem::path& directory);

}  // namespace cellfs
