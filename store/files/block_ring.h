#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <mutex>
#include <string_view>

#include "store/format/coding.h"

namespace cellfs {

// Keeps copies of the data blocks that were read last, one after another in large segments. It has no directory:
// whoever puts a block in keeps its place. So a block costs no allocation, and evicting costs nothing but a segment.
class BlockRing {
 public:
  // Only the ring reads and writes one, under its lock.
  class Place {
    friend class BlockRing;
    int64_t position_ = 0;  // Or, negated, the count of misses when it was last missed.
  };

  // A read in passing neither keeps a block here nor speaks for bringing it in.
  enum class Use : uint8_t { kMayRecur, kInPassing };
  // Most blocks are read once, and copying those in would cost more than the others save. So once the ring is
  // full, a block is wanted only when it is missed again, so soon that it would still have been here.
  enum class Outcome : uint8_t { kFound, kMissing, kWanted };

  struct Counts {
    uint64_t bytes = 0;
    uint64_t hits = 0;
    uint64_t misses = 0;
  };

  explicit BlockRing(uint64_t budget);

  // Copies the block to `out`, if it is still here.
  Outcome Find(Place& place, Use use, Encoder& out);
  void Insert(Place& place, std::string_view block);
  // At most the first one.
  void SetBudget(uint64_t budget);
  [[nodiscard]] Counts counts() const;

 private:
  void Append(Place& place, std::string_view block);
  [[nodiscard]] uint64_t segment_size() const { return uint64_t{1} << segment_bits_; }
  [[nodiscard]] char* At(uint64_t position) const;
  [[nodiscard]] uint64_t limit() const { return begin_ + (segments_.size() * segment_size()); }
  // Whether a block can come in without evicting another, or waiting for memory.
  [[nodiscard]] bool HasRoomAtHand() const;
  RawBytes NewSegment();
  RawBytes DropOldest();

  const int segment_bits_;
  mutable std::mutex mutex_;
  size_t most_segments_;
  std::deque<RawBytes> segments_;
  std::future<RawBytes> next_segment_;
  // Positions only grow. At each block's lies its size, and then its bytes.
  uint64_t begin_;
  uint64_t end_;
  uint64_t recurring_misses_ = 0;
  Counts counts_;
};

}  // namespace cellfs
