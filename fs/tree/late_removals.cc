#include "fs/tree/late_removals.h"

#include <algorithm>

namespace cellfs {

void LateRemovals::Add(const CellAddress& cell, Timestamp newest) {
  constexpr std::chrono::seconds kDelay(5);
  const std::lock_guard lock(mutex_);
  removals_[{cell.table, cell.row, cell.column}] = {newest, Clock::now() + kDelay};
  remind_();
}

bool LateRemovals::Hides(const CellAddress& cell, Timestamp newest) const {
  const std::lock_guard lock(mutex_);
  const auto found = removals_.find({cell.table, cell.row, cell.column});
  return found != removals_.end() && found->second.newest == newest;
}

bool LateRemovals::Cancel(const CellAddress& cell) {
  const Place place(cell.table, cell.row, cell.column);
  std::unique_lock lock(mutex_);
  if (!removals_.contains(place)) return false;
  lock.unlock();
  const std::lock_guard turn(removing_);
  lock.lock();
  return removals_.erase(place) > 0;
}

std::optional<Duration> LateRemovals::CarryOut(Which which, const std::function<void(const Error&)>& report) {
  const std::lock_guard turn(removing_);
  std::unique_lock lock(mutex_);
  std::optional<Duration> wait;
  for (auto next = removals_.begin(); next != removals_.end();) {
    const auto& [table, row, column] = next->first;
    const auto left = std::chrono::ceil<Duration>(next->second.due - Clock::now());
    if (which == Which::kDue && left > Duration::zero()) {
      wait = std::min(wait.value_or(left), left);
      ++next;
      continue;
    }
    const Timestamp newest = next->second.newest;
    lock.unlock();
    try {
      database_.Mutate(table, {.row = row,
                               .conditions = {{column, Condition::Test::kNewestIs, {}, newest}},
                               .operations = {DeleteColumn{column, newest}}});
    } catch (const Error& error) {
      // Otherwise someone has written it since.
      if (error.fault() != Fault::kConditionFailed) report(error);
    }
    lock.lock();
    if (next->second.newest == newest) next = removals_.erase(next);
  }
  return wait;
}

}  // namespace cellfs
