#include "fs/nodes/limit_reach.h"

#include "fs/tree/tree.h"

namespace cellfs {

bool LimitReach::Includes(const TableView& view, bool shared, const ScanSpec& selection, std::string_view row) {
  const std::lock_guard lock(mutex_);
  const Timestamp now = shared ? view.time() : view.last_change();
  if (shared ? now > After(counted_.as_of, kDirectoryLease) : now != counted_.as_of) counted_ = {now};
  const auto is_counted = [&] {
    return counted_.rows > 0 && (selection.reverse ? row >= counted_.last_row : row <= counted_.last_row);
  };
  if (is_counted()) return true;

  const auto count_on = [&] {
    ScanSpec rest = selection;
    rest.limit = selection.limit.value() - counted_.rows;
    if (counted_.rows > 0 && rest.reverse) rest.stop = counted_.last_row;
    if (counted_.rows > 0 && !rest.reverse) rest.start = counted_.last_row + '\0';
    for (const auto scanner = view.Scan(std::move(rest)); !is_counted(); ++counted_.rows) {
      const auto next = scanner->NextRow();
      if (!next) return false;
      counted_.last_row = *next;
    }
    return true;
  };
  if (counted_.rows > 0 && count_on()) return true;
  // Rows that were counted may have expired since.
  counted_ = {now};
  return count_on();
}

}  // namespace cellfs
