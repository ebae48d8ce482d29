#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "store/format/coding.h"

namespace cellfs {

// Memory that is given back all at once. One thread allocates.
class Arena {
 public:
  ~Arena();

  // With `extra` bytes after it.
  template <typename T>
  T* New(size_t extra = 0) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const size_t size = (sizeof(T) + extra + kAlignment - 1) / kAlignment * kAlignment;
    constexpr size_t kAhead = 1 << 10;
    if (size + kAhead < free_.size()) Prefetch(&free_[kAhead], std::min(size, kAhead));
    return new (size <= free_.size() ? std::exchange(free_, free_.subspan(size)).data() : Grow(size)) T;
  }

  // Any thread may ask.
  [[nodiscard]] uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

 private:
  static constexpr size_t kAlignment = 8;

  class Spares;

  char* Grow(size_t size);

  std::vector<RawBytes> slabs_;
  std::vector<RawBytes> large_slabs_;
  std::shared_ptr<Spares> spares_;
  std::span<char> free_;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace cellfs
