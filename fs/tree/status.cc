#include "fs/tree/status.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cellfs {
namespace {

constexpr mode_t UsualPermissions(mode_t mode) { return S_ISDIR(mode) ? 0755 : 0644; }

}  // namespace

Status Usual::Expand(mode_t type, const Attributes& attributes, Timestamp modified, Timestamp changed) const {
  return {.mode = type | (attributes.mode.value_or(UsualPermissions(type)) & kPermissionBits),
          .owner = {attributes.uid.value_or(owner_.uid), attributes.gid.value_or(owner_.gid)},
          .mtime_ns = attributes.mtime_ns.value_or(Nanoseconds(modified)),
          .ctime_ns = Nanoseconds(changed)};
}

Attributes Usual::Reduce(mode_t mode, Owner owner) const {
  Attributes attributes;
  if ((mode & kPermissionBits) != UsualPermissions(mode)) attributes.mode = mode & kPermissionBits;
  if (owner.uid != owner_.uid) attributes.uid = owner.uid;
  if (owner.gid != owner_.gid) attributes.gid = owner.gid;
  return attributes;
}

uint64_t DerivedInode(uint64_t parent, std::string_view key, bool hidden) {
  // Stored numbers are times in microseconds, which stay far below this bit.
  constexpr uint64_t kDerived = uint64_t{1} << 62;
  return (XXH3_64bits_withSeed(key.data(), key.size(), hidden ? ~parent : parent) % kDerived) | kDerived;
}

}  // namespace cellfs
