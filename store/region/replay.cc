#include "store/region/replay.h"

#include <map>
#include <ranges>
#include <set>

namespace cellfs {
namespace {

class ColumnState {
 public:
  explicit ColumnState(std::span<const Retention> retention) : retention_(retention) {}

  void AdvanceTo(Timestamp time) {
    while (retention_.size() > 1 && retention_[1].since <= time) {
      Expire(retention_[1].since);
      retention_ = retention_.subspan(1);
      DropSurplus();
    }
    Expire(time);
  }

  void Apply(const Change& change) {
    const bool one_version = change.type != EntryType::kDeleteColumn && change.type != EntryType::kDeleteFamily;
    const auto end = versions_.upper_bound(change.timestamp);
    for (auto at = one_version ? versions_.lower_bound(change.timestamp) : versions_.begin(); at != end;) Erase(at++);
    if (change.type != EntryType::kPut) return;
    versions_.emplace(change.timestamp, &change);
    if (change.expires != kEndOfTime) expiries_.emplace(change.expires, change.timestamp);
    DropSurplus();
  }

  [[nodiscard]] std::vector<Sequence> Survivors() const {
    std::vector<Sequence> survivors;
    for (const auto& [timestamp, put] : std::views::reverse(versions_)) survivors.push_back(put->sequence);
    return survivors;
  }

 private:
  using Versions = std::map<Timestamp, const Change*>;

  void Erase(Versions::iterator version) {
    expiries_.erase({version->second->expires, version->first});
    versions_.erase(version);
  }

  void DropSurplus() {
    while (versions_.size() > retention_.front().versions) Erase(versions_.begin());
  }

  void Expire(Timestamp time) {
    while (!expiries_.empty() && expiries_.begin()->first <= time) {
      const auto [expires, timestamp] = *expiries_.begin();
      ExpireByFamily(expires);
      const auto version = versions_.find(timestamp);
      if (version == versions_.end()) continue;
      // An expired version uncovers no older one.
      if (std::next(version) == versions_.end()) {
        versions_.clear();
        expiries_.clear();
      } else {
        Erase(version);
      }
    }
    ExpireByFamily(time);
  }

  void ExpireByFamily(Timestamp time) {
    const Retention& rule = retention_.front();
    while (versions_.size() > rule.min_versions && rule.ExpiryOf(versions_.begin()->first) <= time) {
      Erase(versions_.begin());
    }
  }

  std::span<const Retention> retention_;  // The first is in force.
  Versions versions_;
  std::set<std::pair<Timestamp, Timestamp>> expiries_;  // When, and which version.
};

}  // namespace

std::vector<Sequence> Replay(std::span<const Change> changes, std::span<const Retention> retention, Timestamp now) {
  ColumnState state(retention);
  for (const Change& change : std::views::reverse(changes)) {
    state.AdvanceTo(change.sequence.commit);
    state.Apply(change);
  }
  state.AdvanceTo(now);
  return state.Survivors();
}

}  // namespace cellfs
