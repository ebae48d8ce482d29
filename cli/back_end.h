#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/mount_options.h"
#include "fs/tree/status.h"
#include "store/engine/store_lock.h"
#include "store/model/database.h"

namespace cellfs {

// STORE, as a command gets it.
struct StoreName {
  StoreKind kind = StoreKind::kDirectory;
  std::string text;  // A directory's is its absolute path.

  // Throws for an unknown scheme.
  static StoreName Parse(const std::string& text);
  // What follows the scheme.
  [[nodiscard]] std::string_view location() const;
};

// A database that is open for a mount.
struct BackEnd {
  std::optional<StoreLock> lock;
  std::unique_ptr<Database> database;
  Owner usual_owner;
  uint64_t node_bytes = 0;  // What it leaves of the memory.
  std::function<void()> close = [] {};
};

// Creates a directory's store if there is none. Throws the cause if a server cannot be reached.
BackEnd OpenBackEnd(const StoreName& store, const MountSettings& settings);

}  // namespace cellfs
