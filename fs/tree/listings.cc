#include "fs/tree/listings.h"

namespace cellfs {
namespace {

constexpr int kIdShift = 33;
constexpr uint32_t kIds = 1 << 30;
constexpr uint64_t kOver = uint64_t{1} << 32;
constexpr uint32_t kDots = 2;

}  // namespace

std::optional<uint64_t> Listings::Read(Call& call, DirectoryNode& directory, uint64_t offset, const Sink& sink) {
  auto count = static_cast<uint32_t>(offset);
  Reply reply{static_cast<uint32_t>(offset >> kIdShift), &directory};
  const std::optional<Reply> previous = Take(reply.id);
  if ((offset & kOver) != 0) return std::nullopt;
  if (reply.id == 0) reply.id = (last_id_++ % (kIds - 1)) + 1;

  const auto after = previous && previous->directory == &directory ? previous->PositionAfter(count) : std::nullopt;
  // After a seekdir to an older place, count from the start.
  uint32_t to_skip = after || count < kDots ? 0 : count - kDots;
  const auto note = [&](std::string_view position) {
    if (reply.ends.empty()) reply.first_count = count;
    reply.positions += position;
    reply.ends.push_back(static_cast<uint32_t>(reply.positions.size()));
  };
  if (after) note(*after);

  const auto offset_after = [&](uint32_t entries) { return (uint64_t{reply.id} << kIdShift) | entries; };
  for (; count < kDots; ++count) {
    Node& dot = count == 0 || !directory.parent() ? directory : *directory.parent();
    if (!sink({count == 0 ? "." : "..", {}, S_IFDIR, dot.PlaceInode()}, offset_after(count + 1))) return std::nullopt;
  }
  bool full = false;
  const auto add = [&](const DirectoryEntry& entry) {
    if (to_skip > 0) {
      --to_skip;
      return true;
    }
    full = !sink(entry, offset_after(count + 1));
    if (full) return false;
    ++count;
    note(entry.position);
    return true;
  };
  try {
    directory.List(call, after, add);
  } catch (const Error&) {
    Keep(std::move(reply), false);
    throw;
  }
  const uint64_t last_offset = offset_after(count);
  if (!reply.ends.empty()) Keep(std::move(reply), !full);
  return full ? std::nullopt : std::optional(last_offset | kOver);
}

std::optional<std::string> Listings::Reply::PositionAfter(uint32_t count) const {
  if (count < first_count || count - first_count >= ends.size()) return std::nullopt;
  const size_t begin = count == first_count ? 0 : ends[count - first_count - 1];
  return positions.substr(begin, ends[count - first_count] - begin);
}

size_t Listings::Reply::bytes() const {
  constexpr size_t kBookkeeping = 256;
  return positions.capacity() + (ends.capacity() * sizeof(uint32_t)) + kBookkeeping;
}

std::optional<Listings::Reply> Listings::Take(uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.extract(id);
  if (!found) return std::nullopt;
  bytes_ -= found.mapped()->bytes();
  Reply reply = std::move(*found.mapped());
  replies_.erase(found.mapped());
  return reply;
}

void Listings::Keep(Reply reply, bool is_last) {
  // Only listings that were given up half way pile up here.
  constexpr size_t kBudget = 32 << 20;
  const std::lock_guard lock(mutex_);
  if (by_id_.contains(reply.id)) return;
  while (bytes_ > kBudget) {
    bytes_ -= replies_.front().bytes();
    by_id_.erase(replies_.front().id);
    replies_.pop_front();
  }
  const auto kept = replies_.insert(is_last ? replies_.begin() : replies_.end(), std::move(reply));
  bytes_ += kept->bytes();
  by_id_.emplace(kept->id, kept);
}

}  // namespace cellfs
