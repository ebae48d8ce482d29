#pragma once

#include <span>
#include <vector>

#include "store/region/replay.h"

namespace cellfs {

// Tells which entries of a column live, as Replay would, while they go by from the latest down.
// It reads no further than it must, and gives its verdict at once for the usual history: plain writes alone.
//
// The key fact: once a column was deleted whole, or took as many plain writes in a row as it keeps versions,
// nothing before that matters. That holds whatever older files contain, so any flush or compaction may act on it.
class ColumnJudge {
 public:
  enum class Verdict : uint8_t {
    kLive,
    kDead,
    // A later put has its timestamp. Until then it kept an older version that expired from taking the rest with it.
    kReplaced,
    kShield,     // A tombstone that hides all before it.
    kUndecided,  // So are all that follow. Ask Survivors at the end.
  };

  enum class Depth : uint8_t { kNewest, kAllVersions };

  // No retention may begin after `now`.
  ColumnJudge(std::span<const Retention> retention, Timestamp now, Depth depth)
      : retention_(retention),
        now_(now),
        depth_(depth),
        carefree_since_(depth == Depth::kNewest && retention.back().ttl == Duration::zero() ? retention.back().since
                                                                                            : kEndOfTime) {}

  // The row's family tombstones, latest first, must outlive the column.
  void Begin(std::span<const Change> family_tombstones) {
    family_tombstones_ = family_tombstones;
    changes_.clear();
    undecided_from_.reset();
    run_ = 0;
    closed_ = false;
  }

  // Whether, at Depth::kNewest, the entry closes its column if it is the first and no family tombstone is later.
  // A directory record does that too.
  static bool DecidesAlone(const Entry& entry) {
    if (entry.type == EntryType::kPut) return entry.marked;
    return entry.slot == Slot::kDirectory || (entry.slot == Slot::kCell && Change::Of(entry).DeletesAll());
  }

  // A shortcut at Depth::kNewest, in a row without family tombstones: true only if feeding a column's first entry
  // would find it live, and it never expires.
  [[nodiscard]] bool LivesForGood(const Entry& entry) const {
    return entry.type == EntryType::kPut && entry.marked && entry.ttl == Duration::zero() &&
           entry.sequence.commit >= carefree_since_;
  }

  // Only while the column is not closed.
  Verdict Feed(const Entry& entry);

  // Whether all entries after the last one fed are dead or, at Depth::kNewest, of no interest.
  [[nodiscard]] bool closed() const { return closed_; }
  // The first entry that was undecided.
  [[nodiscard]] const std::optional<Sequence>& undecided_from() const { return undecided_from_; }
  // The undecided puts that live, from the highest timestamp down, if no older entries were left unfed.
  [[nodiscard]] std::vector<Sequence> Survivors() const;

  // A live version lasts at least until then.
  [[nodiscard]] Timestamp ExpiryOf(const Entry& put) const {
    const Retention& rule = retention_.back();
    return std::min(ExpiryBy(put.ttl, put.timestamp),
                    rule.min_versions > 0 ? kEndOfTime : rule.ExpiryOf(put.timestamp));
  }

 private:
  [[nodiscard]] const Retention& RetentionAt(Timestamp commit) const;

  std::span<const Retention> retention_;
  Timestamp now_;
  Depth depth_;
  Timestamp carefree_since_;

  std::span<const Change> family_tombstones_;  // Those not yet passed.
  std::vector<Change> changes_;
  std::optional<Sequence> undecided_from_;
  // The plain writes just fed: how many distinct timestamps, the last of them, and under which retention.
  uint32_t run_ = 0;
  Timestamp run_timestamp_ = 0;
  const Retention* run_retention_ = nullptr;
  bool closed_ = false;
};

}  // namespace cellfs
