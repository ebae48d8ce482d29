#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace cellfs {

struct MountEntry {
  std::filesystem::path directory;
  std::string store;
  std::string options;
};

// The absolute path without links, found without looking into the directory itself, whose daemon may be dead.
std::filesystem::path ResolveMountPoint(const std::filesystem::path& directory);
// The cellfs mount that is topmost on that resolved path.
std::optional<MountEntry> FindMount(const std::filesystem::path& directory);
// The same for any path. Throws if there is none.
MountEntry ExistingMount(const std::filesystem::path& directory);
// Whether its daemon is gone.
bool IsDead(const MountEntry& mount);

enum class IfBusy : bool { kFail, kDetach };
void Unmount(const MountEntry& mount, IfBusy if_busy);

}  // namespace cellfs
