#include "fs/tree/short_memory.h"

#include <ranges>

#include "fs/tree/process.h"

namespace cellfs {
namespace {

constexpr std::chrono::seconds kSpan(5);

}  // namespace

void ShortMemory::Hold(std::shared_ptr<const TableView> view) {
  const std::lock_guard lock(mutex_);
  kept_.push_back({Clock::now() + kSpan, std::move(view)});
}

void ShortMemory::NoteRename(const CellAddress& from, pid_t thread, std::shared_ptr<const TableView> before) {
  const pid_t process = ProcessOf(thread);
  const Place place(from.table, from.row, from.column);
  const std::lock_guard lock(mutex_);
  renames_[place] = &kept_.emplace_back(Kept{Clock::now() + kSpan, std::move(before), place, process});
  any_renames_ = true;
}

std::vector<Operation> ShortMemory::TakeHistory(const CellAddress& cell, pid_t thread) {
  if (!any_renames_) return {};
  std::unique_lock lock(mutex_);
  const auto found = renames_.extract({cell.table, cell.row, cell.column});
  if (!found) return {};
  const Kept kept = *found.mapped();
  lock.unlock();
  if (Clock::now() > kept.until || kept.process != ProcessOf(thread)) return {};

  std::vector<Operation> puts;
  std::vector<Version> versions = kept.view->Versions(cell.row, cell.column);
  for (Version& version : std::views::reverse(versions)) {
    puts.emplace_back(Put{cell.column, std::move(version.value), version.timestamp, version.ttl, version.attributes});
  }
  return puts;
}

std::optional<Duration> ShortMemory::Expire() {
  const std::lock_guard lock(mutex_);
  const auto now = Clock::now();
  for (; !kept_.empty() && kept_.front().until < now; kept_.pop_front()) {
    const Kept& oldest = kept_.front();
    const auto found = oldest.renamed ? renames_.find(*oldest.renamed) : renames_.end();
    if (found != renames_.end() && found->second == &oldest) renames_.erase(found);
  }
  any_renames_ = !renames_.empty();
  if (kept_.empty()) return std::nullopt;
  return std::max<Duration>(std::chrono::ceil<Duration>(kept_.front().until - now), std::chrono::milliseconds(100));
}

void ShortMemory::Clear() {
  const std::lock_guard lock(mutex_);
  renames_.clear();
  kept_.clear();
}

}  // namespace cellfs
