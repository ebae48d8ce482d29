#pragma once

#include <atomic>
#include <functional>

#include "store/model/cell.h"

namespace cellfs {

using WallClock = std::function<Timestamp()>;

Timestamp SystemTime();

// Follows the wall clock, but never repeats a time and never goes back.
class HybridClock {
 public:
  explicit HybridClock(WallClock wall) : wall_(std::move(wall)) {}

  Timestamp Tick();
  // The time, which later ticks exceed. It may repeat.
  Timestamp Peek();
  // Later ticks exceed `time`.
  void Observe(Timestamp time);

 private:
  WallClock wall_;
  std::atomic<Timestamp> floor_ = 0;
};

}  // namespace cellfs
