#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "store/model/cell.h"

namespace cellfs {

struct Owner {
  uid_t uid = 0;
  gid_t gid = 0;
};

struct Caller : Owner {
  pid_t thread = 0;  // 0 if it is outside our PID namespace.
};

inline constexpr mode_t kPermissionBits = 07777;

// What stat shows.
struct Status {
  uint64_t inode = 0;
  mode_t mode = 0;  // With the type.
  Owner owner;
  uint64_t size = 0;
  int64_t mtime_ns = 0;
  int64_t ctime_ns = 0;
  bool linked = true;
  // The kernel may rely on this until then, or until it is told otherwise.
  Timestamp valid_until = 0;
  Timestamp name_valid_until = 0;
};

// What chmod, chown, utimes and truncate ask for.
struct StatusChange {
  Attributes attributes;
  bool touch = false;  // The mtime is now.
  std::optional<uint64_t> size;
};

// Maps between attributes, which leave out what is usual, and all of a status.
class Usual {
 public:
  explicit Usual(Owner owner) : owner_(owner) {}

  // `type` is S_IFREG or S_IFDIR. Leaves the inode and the size to the caller.
  [[nodiscard]] Status Expand(mode_t type, const Attributes& attributes, Timestamp modified, Timestamp changed) const;
  [[nodiscard]] Attributes Reduce(mode_t mode, Owner owner) const;

 private:
  Owner owner_;
};

// For what has no stored inode number: the same for the same path, and unlike any that is stored.
uint64_t DerivedInode(uint64_t parent, std::string_view key, bool hidden = false);

}  // namespace cellfs
