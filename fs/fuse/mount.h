#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "fs/tree/status.h"
#include "store/model/database.h"

namespace cellfs {

inline constexpr const char* kFileSystemType = "fuse.cellfs";

struct MountOptions {
  std::string source;  // For the mount table.
  Owner usual_owner;
  uint64_t node_bytes = 0;
  bool read_only = false;
  bool allow_other = false;
  std::vector<std::string> kernel_flags;  // Such as noexec.
};

// A database as a mounted file system, served by threads of its own for as long as this lives.
class Mount {
 public:
  Mount(Database& database, const std::filesystem::path& directory, const MountOptions& options);
  ~Mount();

  // Returns when it has been unmounted, or `stop` is readable.
  void Wait(int stop);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace cellfs
