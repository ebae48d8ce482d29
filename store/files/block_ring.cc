#include "store/files/block_ring.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace cellfs {
namespace {

constexpr size_t kUsualBlock = 2304;

}  // namespace

BlockRing::BlockRing(uint64_t budget)
    : segment_bits_(std::countr_zero(std::bit_floor(std::clamp<uint64_t>(budget / 16, 1, kHugePage)))),
      most_segments_(budget >> segment_bits_),
      begin_(segment_size()),
      end_(begin_) {}

BlockRing::Outcome BlockRing::Find(Place& place, Use use, Encoder& out) {
  const std::lock_guard lock(mutex_);
  if (std::cmp_less(place.position_, begin_)) {
    ++counts_.misses;
    if (use == Use::kInPassing) return Outcome::kMissing;
    const int64_t missed = -std::exchange(place.position_, -static_cast<int64_t>(++recurring_misses_));
    const bool lately = missed > 0 && (recurring_misses_ - missed) * kUsualBlock <= most_segments_ << segment_bits_;
    return lately || HasRoomAtHand() ? Outcome::kWanted : Outcome::kMissing;
  }
  ++counts_.hits;
  const char* found = At(place.position_);
  // So that the copy need not wait for the size before it waits for the bytes.
  Prefetch(found, kUsualBlock / 3);
  out.Clear();
  out.Raw({found + sizeof(uint32_t), LoadFixed<uint32_t>(found)});
  const bool is_old = (end_ - place.position_) >> segment_bits_ > most_segments_ * 2 / 3;
  if (is_old && use == Use::kMayRecur) Append(place, out.view());
  return Outcome::kFound;
}

void BlockRing::Insert(Place& place, std::string_view block) {
  const std::lock_guard lock(mutex_);
  Append(place, block);
}

void BlockRing::SetBudget(uint64_t budget) {
  const std::lock_guard lock(mutex_);
  most_segments_ = budget >> segment_bits_;
  while (segments_.size() > most_segments_) DropOldest();
}

BlockRing::Counts BlockRing::counts() const {
  const std::lock_guard lock(mutex_);
  return {segments_.size() * segment_size(), counts_.hits, counts_.misses};
}

void BlockRing::Append(Place& place, std::string_view block) {
  const uint64_t size = sizeof(uint32_t) + block.size();
  if (size > segment_size() || most_segments_ == 0) return;
  if (end_ + size > limit()) {
    end_ = limit();
    RawBytes segment = segments_.size() < most_segments_ ? NewSegment() : DropOldest();
    segments_.push_back(std::move(segment));
  }
  const auto block_size = static_cast<uint32_t>(block.size());
  char* to = At(end_);
  std::memcpy(to, &block_size, sizeof block_size);
  std::ranges::copy(block, to + sizeof block_size);
  place.position_ = static_cast<int64_t>(std::exchange(end_, end_ + size));
  // The next block would otherwise wait for this memory, with the lock held.
  Prefetch(to + size, std::min<size_t>(size, kUsualBlock));
}

char* BlockRing::At(uint64_t position) const {
  return segments_[(position - begin_) >> segment_bits_].get() + (position & (segment_size() - 1));
}

bool BlockRing::HasRoomAtHand() const {
  if (segments_.size() >= most_segments_) return false;
  return limit() - end_ > segment_size() / 16 || !next_segment_.valid() ||
         next_segment_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

RawBytes BlockRing::NewSegment() {
  RawBytes segment = next_segment_.valid() ? next_segment_.get() : AllocateBytes(segment_size());
  // The first touch of fresh memory would take a third of the time of the reads that fill it.
  if (segment_size() == kHugePage && !segments_.empty() && segments_.size() + 1 < most_segments_) {
    next_segment_ = std::async([] {
      RawBytes next = AllocateBytes(kHugePage);
      std::fill_n(next.get(), kHugePage, '\0');
      return next;
    });
  }
  return segment;
}

RawBytes BlockRing::DropOldest() {
  RawBytes oldest = std::move(segments_.front());
  segments_.pop_front();
  begin_ += segment_size();
  end_ = std::max(end_, begin_);
  return oldest;
}

}  // namespace cellfs
