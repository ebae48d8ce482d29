#pragma once

#include <memory>
#include <mutex>

#include "cluster/net/retry.h"

namespace cellfs::hbase {

// What a master has said. It is asked again after a second, but reads need not wait while there is no master.
template <typename T>
class Remembered {
 public:
  // `ask` makes one attempt, by the deadline that it is given.
  template <typename Ask>
  std::shared_ptr<const T> Get(Duration patience, const Ask& ask) {
    constexpr std::chrono::seconds kSpan(1);
    std::unique_lock lock(mutex_);
    std::shared_ptr<const T> value = value_;
    if (value && !HasPassed(until_)) return value;
    until_ = Within(kSpan);
    const uint64_t changes = changes_;
    lock.unlock();
    try {
      value = std::make_shared<const T>(value ? ask(Within(kSpan)) : Retry(patience, ask));
    } catch (const Error& error) {
      if (!value || !IsPassing(error)) throw;
    }
    lock.lock();
    until_ = Within(kSpan);
    if (changes == changes_) value_ = value;
    return value;
  }

  // The next answer will be a master's.
  void Forget() {
    const std::lock_guard lock(mutex_);
    value_.reset();
    ++changes_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const T> value_;
  Deadline until_;
  uint64_t changes_ = 0;
};

}  // namespace cellfs::hbase
