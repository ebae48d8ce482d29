#include "fs/tree/short_memory.h"

#include <ranges>

#include "fs/tree/process.h"

namespace cellfs {
namespace {

constexpr std::chrono::seconds kSpan(5);

size_t BytesOf(const ShortMemory::History& history) {
  size_t bytes = 0;
  if (const auto* versions = std::get_if<std::vector<Version>>(&history)) {
    for (const Version& version : *versions) bytes += sizeof version + version.value.tail.size();
  }
  return bytes;
}

}  // namespace

// Whatever is dropped here is destroyed outside the lock, since letting go of a value may call a server.

void ShortMemory::Hold(std::shared_ptr<const Keepsake> keepsake) {
  const std::lock_guard lock(mutex_);
  kept_.push_back({Clock::now() + kSpan, std::move(keepsake)});
  remind_();
}

std::weak_ptr<const ShortMemory::Glimpse> ShortMemory::Hold(Glimpse glimpse) {
  constexpr size_t kMostGlimpses = 16;
  std::shared_ptr<const Glimpse> dropped;
  const std::lock_guard lock(mutex_);
  if (glimpses_.empty()) remind_();
  if (glimpses_.size() == kMostGlimpses) {
    dropped = std::move(glimpses_.front());
    glimpses_.pop_front();
  }
  return glimpses_.emplace_back(std::make_shared<Glimpse>(std::move(glimpse)));
}

void ShortMemory::NoteRename(const CellAddress& from, pid_t thread, History before) {
  constexpr size_t kBudget = 64 << 20;
  const pid_t process = ProcessOf(thread);
  const Place place(from.table, from.row, from.column);
  const size_t bytes = BytesOf(before);
  std::deque<Kept> dropped;
  const std::lock_guard lock(mutex_);
  while (bytes_ > kBudget) dropped.push_back(TakeOldest());
  renames_[place] = &kept_.emplace_back(Kept{Clock::now() + kSpan, nullptr, place, std::move(before), process, bytes});
  bytes_ += bytes;
  any_renames_ = true;
  remind_();
}

std::vector<Operation> ShortMemory::TakeHistory(const CellAddress& cell, pid_t thread) {
  if (!any_renames_) return {};
  std::unique_lock lock(mutex_);
  const auto found = renames_.extract({cell.table, cell.row, cell.column});
  if (!found) return {};
  Kept kept = *found.mapped();
  lock.unlock();
  if (Clock::now() > kept.until || kept.process != ProcessOf(thread)) return {};

  const auto* view = std::get_if<std::shared_ptr<const TableView>>(&kept.history);
  std::vector<Version> versions =
      view ? (*view)->Versions(cell.row, cell.column) : std::get<std::vector<Version>>(std::move(kept.history));
  std::vector<Operation> puts;
  for (Version& version : std::views::reverse(versions)) {
    puts.emplace_back(Put{cell.column, std::move(version.value), version.timestamp, version.ttl, version.attributes});
  }
  return puts;
}

std::optional<Duration> ShortMemory::Expire() {
  std::deque<Kept> dropped;
  std::deque<std::shared_ptr<const Glimpse>> glimpses;
  const std::lock_guard lock(mutex_);
  const auto now = Clock::now();
  while (!kept_.empty() && kept_.front().until < now) dropped.push_back(TakeOldest());
  any_renames_ = !renames_.empty();
  if (!glimpses_.empty() && glimpses_.back()->when + kGlimpseSpan < now) glimpses.swap(glimpses_);
  if (!glimpses_.empty()) return kGlimpseSpan;
  if (kept_.empty()) return std::nullopt;
  return std::max<Duration>(std::chrono::ceil<Duration>(kept_.front().until - now), kGlimpseSpan);
}

void ShortMemory::Clear() {
  std::deque<Kept> dropped;
  std::deque<std::shared_ptr<const Glimpse>> glimpses;
  const std::lock_guard lock(mutex_);
  renames_.clear();
  dropped.swap(kept_);
  glimpses.swap(glimpses_);
  bytes_ = 0;
}

ShortMemory::Kept ShortMemory::TakeOldest() {
  const auto found = kept_.front().renamed ? renames_.find(kept_.front().renamed.value()) : renames_.end();
  if (found != renames_.end() && found->second == &kept_.front()) renames_.erase(found);
  Kept oldest = std::move(kept_.front());
  kept_.pop_front();
  bytes_ -= oldest.bytes;
  return oldest;
}

}  // namespace cellfs
