#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace cellfs {

// Threads that share one thread's work for as long as this lives. A thread for each task would be over before the
// kernel had moved it to another core.
class Crew {
 public:
  // One thread for each other core, up to a few.
  Crew();

  // The caller does the task itself if the others have enough to do.
  std::future<void> Run(std::packaged_task<void()> task);
  // Takes the task, unless they have.
  bool Offer(std::packaged_task<void()>& task);

 private:
  void Work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace cellfs
