#include "store/region/column_judge.h"

#include <algorithm>

namespace cellfs {

ColumnJudge::Verdict ColumnJudge::Feed(const Entry& entry) {
  bool certain = !undecided_from_;
  for (; !family_tombstones_.empty() && family_tombstones_.front().sequence > entry.sequence;
       family_tombstones_ = family_tombstones_.subspan(1)) {
    if (family_tombstones_.front().DeletesAll()) {
      closed_ = true;
      return Verdict::kDead;
    }
    changes_.push_back(family_tombstones_.front());
    certain = false;
    run_ = 0;
  }

  const Change change = Change::Of(entry);
  const Retention& rule = RetentionAt(entry.sequence.commit);
  const bool was_newest = entry.type == EntryType::kPut && entry.marked;
  const bool plain = was_newest && change.expires == kEndOfTime;
  if (!plain || &rule != run_retention_) run_ = 0;
  const bool replaced = run_ > 0 && entry.timestamp == run_timestamp_;
  if (plain && !replaced) ++run_;
  run_timestamp_ = entry.timestamp;
  run_retention_ = &rule;
  const bool is_answer = depth_ == Depth::kNewest && was_newest && changes_.empty();
  closed_ = change.DeletesAll() || run_ >= rule.versions || is_answer;

  if (certain) {
    if (replaced) {
      // Of several, the first that was written is the one that counts.
      if (changes_.size() > 1 && changes_[changes_.size() - 2].timestamp == change.timestamp) changes_.pop_back();
      changes_.push_back(change);
      return Verdict::kReplaced;
    }
    if (change.DeletesAll()) return Verdict::kShield;
    const bool unexpired = now_ < std::min(change.expires, rule.ExpiryOf(entry.timestamp));
    if ((plain || is_answer) && unexpired && &rule == &retention_.back()) {
      if (!is_answer) changes_.push_back(change);
      return Verdict::kLive;
    }
  }
  changes_.push_back(change);
  if (!undecided_from_) undecided_from_ = entry.sequence;
  return Verdict::kUndecided;
}

std::vector<Sequence> ColumnJudge::Survivors() const {
  if (!undecided_from_) return {};
  std::vector<Sequence> survivors = Replay(changes_, retention_, now_);
  std::erase_if(survivors, [&](const Sequence& put) { return put > undecided_from_; });
  return survivors;
}

const Retention& ColumnJudge::RetentionAt(Timestamp commit) const {
  const Retention* rule = &retention_.back();
  while (rule != &retention_.front() && rule->since > commit) --rule;
  return *rule;
}

}  // namespace cellfs
