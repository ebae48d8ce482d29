#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "store/model/cell.h"

namespace cellfs {

// A thread that runs a task when it is woken, or when the task asked to be run again. Otherwise it uses no CPU.
class Worker {
 public:
  // The task returns how long it can wait, or none for as long as nothing happens.
  using Task = std::function<std::optional<Duration>()>;

  ~Worker() { Stop(); }

  // Runs the task at once. `name` shows in ps.
  void Start(const char* name, Task task);
  void Stop();

  void Wake() {
    if (!woken_.load()) Signal(woken_);
  }
  // For the task. Only Stop cuts it short.
  void Sleep(Duration span);
  [[nodiscard]] bool stopping() const { return stopping_; }

 private:
  void Signal(std::atomic<bool>& flag);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace cellfs
