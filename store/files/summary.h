#pragma once

#include <algorithm>
#include <cstdint>

#include "store/format/entry.h"

namespace cellfs {

// The least and the greatest of some times.
struct TimeBounds {
  Timestamp least = kEndOfTime;
  Timestamp greatest = -1;

  void Add(Timestamp time) {
    least = std::min(least, time);
    greatest = std::max(greatest, time);
  }
  void Add(const TimeBounds& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }
  [[nodiscard]] bool empty() const { return least > greatest; }
};

// What is known of a store file without opening it.
struct Summary {
  uint64_t entries = 0;
  uint64_t tombstones = 0;
  bool has_family_tombstones = false;
  bool has_attributes = false;  // On some put.
  TimeBounds commits;
  TimeBounds timestamps;  // Of puts.
  TimeBounds expiries;    // Of puts that have their own TTL.

  void Add(const Entry& entry) {
    ++entries;
    commits.Add(entry.sequence.commit);
    if (entry.type == EntryType::kPut) {
      has_attributes |= !entry.attributes.empty();
      timestamps.Add(entry.timestamp);
      if (entry.ttl > Duration::zero()) expiries.Add(After(std::max<Timestamp>(entry.timestamp, 0), entry.ttl));
    } else if (entry.type != EntryType::kDirectory) {
      ++tombstones;
      has_family_tombstones |= entry.slot == Slot::kFamilyTombstones;
    }
  }
};

}  // namespace cellfs
