#pragma once

#include <filesystem>
#include <optional>

namespace cellfs {

// Each prints its report, returns the exit status, and throws Error if it cannot do its job.

// Returns 1 if the store is damaged, even if it was salvaged.
int RunCheck(const std::filesystem::path& store, const std::optional<std::filesystem::path>& salvage_to);
int RunDump(const std::filesystem::path& file);
int RunBackup(const std::filesystem::path& mount_dir, const std::filesystem::path& dest);

}  // namespace cellfs
