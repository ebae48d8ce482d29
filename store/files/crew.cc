#include "store/files/crew.h"

#include <algorithm>
#include <utility>

namespace cellfs {

Crew::Crew() {
  constexpr unsigned kMostCores = 4;
  threads_.resize(std::clamp(std::thread::hardware_concurrency(), 1U, kMostCores) - 1);
  for (std::jthread& thread : threads_) thread = std::jthread([this](const std::stop_token& stop) { Work(stop); });
}

std::future<void> Crew::Run(std::packaged_task<void()> task) {
  std::future<void> done = task.get_future();
  if (!Offer(task)) task();
  return done;
}

bool Crew::Offer(std::packaged_task<void()>& task) {
  const std::lock_guard lock(mutex_);
  if (tasks_.size() >= 2 * threads_.size()) return false;
  tasks_.push_back(std::exchange(task, {}));
  changed_.notify_one();
  return true;
}

void Crew::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace cellfs
