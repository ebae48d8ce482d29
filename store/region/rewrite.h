#pragma once

#include <functional>
#include <span>

#include "store/region/replay.h"

namespace cellfs {

// Sorts entries into those that the present still needs and those that only the past does.
// For every time from `as_of` on, the kept ones give the same answers as all.
struct Rewrite {
  std::span<const Retention> retention;
  Timestamp as_of = 0;
  // The input is all that the family has committed in these rows up to `as_of`. Then tombstones can go too.
  bool complete = false;
  // Some put, in the input or before it, may have a TTL of its own.
  bool has_own_ttls = false;
  // Both get their entries in key order.
  std::function<void(const Entry&)> keep;
  std::function<void(const Entry&)> retire;
  // If set, tells of a row whether its directory has gone with its last cell.
  std::function<bool(std::string_view row)> is_abandoned;

  void Run(Cursor& input) const;
};

}  // namespace cellfs
