#include "store/model/cell.h"

#include "store/model/error.h"

namespace cellfs {

void Attributes::Update(const Attributes& changes) {
  if (changes.mode) mode = changes.mode;
  if (changes.uid) uid = changes.uid;
  if (changes.gid) gid = changes.gid;
  if (changes.mtime_ns) mtime_ns = changes.mtime_ns;
  if (changes.inode) inode = changes.inode;
}

void CheckTtl(Duration ttl) {
  if (ttl <= Duration::zero()) throw Error(Fault::kInvalid, "a TTL must be more than zero");
}

void CheckRowKey(std::string_view row) {
  if (row.empty()) throw Error(Fault::kInvalid, "the row key is empty");
  if (row.size() > kMaxKeySize) {
    throw Error(Fault::kNameTooLong, "a row key of {} bytes is past the limit of {}", row.size(), kMaxKeySize);
  }
}

void CheckQualifier(std::string_view qualifier) {
  if (qualifier.size() > kMaxKeySize) {
    throw Error(Fault::kNameTooLong, "a qualifier of {} bytes is past the limit of {}", qualifier.size(), kMaxKeySize);
  }
}

void CheckTimestamp(Timestamp timestamp) {
  if (timestamp < 0) throw Error(Fault::kInvalid, "timestamp {} is negative", timestamp);
}

}  // namespace cellfs
