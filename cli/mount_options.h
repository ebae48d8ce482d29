#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "store/model/cell.h"

namespace cellfs {

enum class StoreKind : uint8_t { kDirectory, kCluster, kHBase };

// What -o says.
struct MountSettings {
  bool read_only = false;
  bool sync = false;
  bool allow_other = false;
  uint64_t memory = 512 << 20;
  std::optional<uint64_t> max_list;
  std::optional<Duration> timeout;
  std::optional<std::filesystem::path> credential;
  std::vector<std::string> kernel_flags;

  // Throws for an option that is unknown, or that does not apply to that kind of store.
  static MountSettings Parse(const std::vector<std::string>& words, StoreKind kind);
};

// One line for each option.
std::string MountOptionsHelp();

}  // namespace cellfs
