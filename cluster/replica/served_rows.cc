#include "cluster/replica/served_rows.h"

#include <algorithm>
#include <thread>

#include "cluster/net/deadline.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

Error NotServed(std::string_view row) { return {Fault::kMoved, "no server has taken up the row {} yet", Quoted(row)}; }

}  // namespace

ServedRows::Pass ServedRows::Enter(TableId table, std::string_view row) const {
  Pass pass = PresentOf(table);
  if (!pass) throw NotServed(row);
  const auto after =
      std::ranges::upper_bound(*pass, row, {}, [](const RowRange& it) { return std::string_view(it.start); });
  if (after == pass->begin() || std::prev(after)->EndsBy(row)) throw NotServed(row);
  return pass;
}

ServedRows::Pass ServedRows::Enter(TableId table, std::span<const RowRange> rows) const {
  Pass pass = PresentOf(table);
  for (const RowRange& range : rows) {
    if (!pass || !Covers(*pass, range)) throw NotServed(range.start);
  }
  return pass;
}

void ServedRows::Serve(TableId table, Ranges ranges) {
  const std::lock_guard lock(mutex_);
  OfTable& served = tables_[table];
  if (served.present && *served.present == ranges) return;
  served.earlier.emplace_back(std::exchange(served.present, std::make_shared<Ranges>(std::move(ranges))));
  std::erase_if(served.earlier, [](const auto& it) { return it.expired(); });
  if (served.present->empty() && served.earlier.empty()) tables_.erase(table);
}

void ServedRows::Suspend(TableId table, const RowRange& rows) {
  Ranges left;
  if (const Pass present = PresentOf(table)) {
    for (const RowRange& range : *present) {
      if (range.start < rows.start) left.push_back(range.Intersect({"", rows.start}));
      if (!rows.stop.empty() && !range.EndsBy(rows.stop)) left.push_back(range.Intersect({rows.stop, ""}));
    }
  }
  Serve(table, std::move(left));
  const auto drained = [&] {
    const std::lock_guard lock(mutex_);
    const auto found = tables_.find(table);
    return found == tables_.end() ||
           std::ranges::all_of(found->second.earlier, [](const auto& it) { return !it.lock(); });
  };
  for (const Deadline deadline = Within(std::chrono::seconds(1)); !drained();) {
    if (HasPassed(deadline)) throw Error(Fault::kTryAgain, "a long write to the table is under way");
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

ServedRows::Pass ServedRows::PresentOf(TableId table) const {
  const std::lock_guard lock(mutex_);
  const auto found = tables_.find(table);
  return found == tables_.end() ? nullptr : found->second.present;
}

}  // namespace cellfs
