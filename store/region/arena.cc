#include "store/region/arena.h"

#include <algorithm>
#include <mutex>

namespace cellfs {

// The large slabs of arenas that have ended, for as long as another large arena lives and may want them.
// Fresh ones cost a fault each, and the time to zero them.
class Arena::Spares {
 public:
  static std::shared_ptr<Spares> Shared() {
    static std::mutex mutex;
    static std::weak_ptr<Spares> shared;
    const std::lock_guard lock(mutex);
    auto spares = shared.lock();
    if (!spares) shared = spares = std::make_shared<Spares>();
    return spares;
  }

  RawBytes Take() {
    const std::lock_guard lock(mutex_);
    if (slabs_.empty()) return AllocateBytes(kHugePage);
    RawBytes slab = std::move(slabs_.back());
    slabs_.pop_back();
    return slab;
  }

  void Give(std::vector<RawBytes>& slabs) {
    const std::lock_guard lock(mutex_);
    std::ranges::move(slabs, std::back_inserter(slabs_));
  }

 private:
  std::mutex mutex_;
  std::vector<RawBytes> slabs_;
};

Arena::~Arena() {
  if (spares_) spares_->Give(large_slabs_);
}

char* Arena::Grow(size_t size) {
  // Small at first, since thousands of regions may each have a MemStore.
  const size_t slab = std::clamp<size_t>(bytes() / 4, 1 << 10, kHugePage);
  const bool alone = size > slab / 4;
  const bool large = !alone && slab == kHugePage;
  if (large && !spares_) spares_ = Spares::Shared();
  const RawBytes& added =
      large ? large_slabs_.emplace_back(spares_->Take()) : slabs_.emplace_back(AllocateBytes(alone ? size : slab));
  bytes_.store(bytes() + (alone ? size : slab), std::memory_order_relaxed);
  if (!alone) free_ = {added.get() + size, slab - size};
  return added.get();
}

}  // namespace cellfs
