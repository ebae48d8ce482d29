#pragma once

#include <chrono>
#include <mutex>
#include <shared_mutex>

#include "store/model/interruption.h"

namespace cellfs {

// For a lock that is held across calls of the database, which can take long. Waiting for it throws kInterrupted when
// this thread's Interruption says so.
template <typename TimedMutex>
class Interruptible : public TimedMutex {
 public:
  void lock() {
    if (this->try_lock()) return;
    while (!this->try_lock_until(NextCheck())) Interruption::Check();
  }

  void lock_shared() {
    if (this->try_lock_shared()) return;
    while (!this->try_lock_shared_until(NextCheck())) Interruption::Check();
  }

 private:
  // The system clock, because ThreadSanitizer does not know the calls that wait by the steady one.
  static auto NextCheck() { return std::chrono::system_clock::now() + std::chrono::milliseconds(100); }
};

using InterruptibleMutex = Interruptible<std::timed_mutex>;
using InterruptibleSharedMutex = Interruptible<std::shared_timed_mutex>;

}  // namespace cellfs
