#pragma once

#include <span>
#include <vector>

#include "store/format/entry.h"
#include "store/model/schema.h"

namespace cellfs {

// Zero is no TTL. Only a damaged timestamp is negative.
constexpr Timestamp ExpiryBy(Duration ttl, Timestamp timestamp) {
  return ttl > Duration::zero() ? After(std::max<Timestamp>(timestamp, 0), ttl) : kEndOfTime;
}

// What a family keeps, from a commit on. Every change stays on record, so that raising a limit revives nothing.
struct Retention {
  Timestamp since = 0;
  uint32_t versions = 1;
  uint32_t min_versions = 0;
  Duration ttl{0};  // Zero for none.

  static Retention Of(const FamilySettings& settings, Timestamp since) {
    return {since, settings.versions, settings.min_versions, settings.ttl.value_or(Duration::zero())};
  }

  [[nodiscard]] Timestamp ExpiryOf(Timestamp timestamp) const { return ExpiryBy(ttl, timestamp); }
};

// A put or tombstone, as far as it bears on which versions of a column live.
struct Change {
  Sequence sequence;
  EntryType type = EntryType::kPut;
  Timestamp timestamp = 0;
  Timestamp expires = kEndOfTime;  // By its own TTL.

  static Change Of(const Entry& entry) {
    return {entry.sequence, entry.type, entry.timestamp, ExpiryBy(entry.ttl, entry.timestamp)};
  }

  [[nodiscard]] bool DeletesAll() const {
    return timestamp == kEndOfTime && (type == EntryType::kDeleteColumn || type == EntryType::kDeleteFamily);
  }
};

// The definition of which versions live: applies the changes (given latest first) in the order they were made,
// with the retention (oldest first) and the expiries up to `now` between them.
// Returns the puts that live, from the highest timestamp down.
std::vector<Sequence> Replay(std::span<const Change> changes, std::span<const Retention> retention, Timestamp now);

}  // namespace cellfs
