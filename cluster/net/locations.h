#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "cluster/net/retry.h"

namespace cellfs {

// Which row's place is asked for: this one, or for a reversed scan the last one before it. Before "" is the last of
// all.
struct RowPlace {
  std::string_view row;
  bool before = false;
};

// What a client remembers of where one table's rows are. A Location has `start` and `stop`; an empty stop is none.
template <typename Location>
class Locations {
 public:
  using Shared = std::shared_ptr<const Location>;

  // `look_up` gives the location of a place that is not remembered.
  template <typename LookUp>
  Shared Find(RowPlace place, const LookUp& look_up) {
    if (Shared known = Known(place)) return known;
    auto found = std::make_shared<const Location>(look_up(place));
    const std::lock_guard lock(mutex_);
    auto first = by_start_.lower_bound(found->start);
    if (first != by_start_.begin() && Reaches(*std::prev(first)->second, {found->start})) --first;
    by_start_.erase(first, found->stop.empty() ? by_start_.end() : by_start_.lower_bound(found->stop));
    return by_start_[found->start] = found;
  }

  // One attempt at the place's location, which is forgotten if it may have been the cause of a failure.
  template <typename LookUp, typename Attempt>
  auto Visit(RowPlace place, const LookUp& look_up, const Attempt& attempt) {
    const Shared location = Find(place, look_up);
    try {
      return attempt(*location);
    } catch (const Error& error) {
      if (IsPassing(error)) Forget(*location);
      throw;
    }
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    by_start_.clear();
  }

  void Forget(const Location& location) {
    const std::lock_guard lock(mutex_);
    const auto found = by_start_.find(location.start);
    if (found != by_start_.end() && found->second.get() == &location) by_start_.erase(found);
  }

 private:
  static bool Reaches(const Location& location, RowPlace place) {
    if (location.stop.empty()) return true;
    return place.before ? !place.row.empty() && place.row <= location.stop : place.row < location.stop;
  }

  Shared Known(RowPlace place) const {
    const std::lock_guard lock(mutex_);
    auto after = by_start_.end();
    if (!place.before) after = by_start_.upper_bound(place.row);
    if (place.before && !place.row.empty()) after = by_start_.lower_bound(place.row);
    if (after == by_start_.begin() || !Reaches(*std::prev(after)->second, place)) return nullptr;
    return std::prev(after)->second;
  }

  mutable std::mutex mutex_;
  std::map<std::string, Shared, std::less<>> by_start_;
};

}  // namespace cellfs
