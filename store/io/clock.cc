#include "store/io/clock.h"

#include <algorithm>
#include <chrono>

namespace cellfs {

Timestamp SystemTime() {
  return std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Timestamp HybridClock::Tick() {
  const Timestamp wall = wall_();
  Timestamp floor = floor_.load();
  while (!floor_.compare_exchange_weak(floor, std::max(floor + 1, wall))) {
  }
  return std::max(floor + 1, wall);
}

Timestamp HybridClock::Peek() {
  Observe(wall_());
  return floor_.load();
}

void HybridClock::Observe(Timestamp time) {
  Timestamp floor = floor_.load();
  while (floor < time && !floor_.compare_exchange_weak(floor, time)) {
  }
}

}  // namespace cellfs
