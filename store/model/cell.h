#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "store/model/value.h"

namespace cellfs {

// Microseconds since 1970, never negative. Commit numbers come from the same clock.
using Timestamp = int64_t;
using Duration = std::chrono::microseconds;

inline constexpr Timestamp kEndOfTime = std::numeric_limits<Timestamp>::max();
inline constexpr size_t kMaxKeySize = 32767;

constexpr Timestamp After(Timestamp start, Duration span) {
  return span.count() > kEndOfTime - start ? kEndOfTime : start + span.count();
}

// Past the year 2262 it stays there.
constexpr int64_t Nanoseconds(Timestamp time) { return time > kEndOfTime / 1000 ? kEndOfTime : time * 1000; }

// What a file system wants to remember of a cell or directory. The store keeps these and never acts on them.
// A member that is unset has its usual value and takes no space.
struct Attributes {
  std::optional<uint32_t> mode;
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;
  std::optional<int64_t> mtime_ns;
  std::optional<uint64_t> inode;

  // Takes every member that `changes` sets.
  void Update(const Attributes& changes);
  // What passes on to the next version, or to a directory whose entries changed.
  [[nodiscard]] Attributes WithoutMtime() const { return {mode, uid, gid, std::nullopt, inode}; }
  // With `usual` as the mtime, unless one is set.
  [[nodiscard]] Attributes WithMtime(Timestamp usual) const {
    return {mode, uid, gid, mtime_ns.value_or(Nanoseconds(usual)), inode};
  }

  bool operator==(const Attributes&) const = default;
};

struct Column {
  std::string family;
  std::string qualifier;

  auto operator<=>(const Column&) const = default;
};

// All that is known of one version but its value.
struct VersionInfo {
  Timestamp timestamp = 0;
  Timestamp commit = 0;
  std::optional<Duration> ttl;  // Its own, counted from its timestamp.
  Attributes attributes;
  Timestamp expires = kEndOfTime;  // Without another write the newest version lasts at least until then.
};

struct Version : VersionInfo {
  Value value;
};

// A row, or one family of a row.
struct Directory {
  Attributes attributes;
  Timestamp changed = 0;
  Timestamp expires = kEndOfTime;  // Without another write it lasts at least until then.

  // Its attributes, such that its mtime stays when they are stored again.
  [[nodiscard]] Attributes WithMtime() const { return attributes.WithMtime(changed); }
};

// Each throws unless its argument is within the limits.
void CheckTtl(Duration ttl);
void CheckRowKey(std::string_view row);
void CheckQualifier(std::string_view qualifier);
void CheckTimestamp(Timestamp timestamp);

}  // namespace cellfs
