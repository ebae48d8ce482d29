#include "store/model/worker.h"

#include <pthread.h>

#include <algorithm>

namespace cellfs {

void Worker::Start(const char* name, Task task) {
  thread_ = std::thread([this, name, task = std::move(task)] {
    constexpr Duration kLongestWait = std::chrono::hours(24);
    pthread_setname_np(pthread_self(), name);
    while (!stopping_) {
      woken_ = false;
      const Duration wait = std::min(task().value_or(kLongestWait), kLongestWait);
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, wait, [this] { return woken_ || stopping_; });
    }
  });
}

void Worker::Stop() {
  Signal(stopping_);
  if (thread_.joinable()) thread_.join();
}

void Worker::Sleep(Duration span) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, span, [this] { return stopping_.load(); });
}

void Worker::Signal(std::atomic<bool>& flag) {
  const std::lock_guard lock(mutex_);
  flag = true;
  changed_.notify_all();
}

}  // namespace cellfs
