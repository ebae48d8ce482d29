#pragma once

#include <condition_variable>
#include <mutex>

namespace cellfs {

// A lock for work that its holder also does for those who wait. Behind a mutex they would learn that one at a time,
// and only when no newcomer had taken it first.
class SharedTurn {
 public:
  // Takes the turn, unless the work is done by the time that it is free.
  template <typename Done>
  std::unique_lock<SharedTurn> TakeUnless(const Done& done) {
    std::unique_lock lock(mutex_);
    bool is_done = false;
    freed_.wait(lock, [&] {
      is_done = done();
      return is_done || !taken_;
    });
    if (is_done) return {};
    taken_ = true;
    return {*this, std::adopt_lock};
  }

  std::unique_lock<SharedTurn> Take() {
    return TakeUnless([] { return false; });
  }

  void unlock() {
    const std::lock_guard lock(mutex_);
    taken_ = false;
    freed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  bool taken_ = false;
};

}  // namespace cellfs
