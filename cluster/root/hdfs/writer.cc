#include "cluster/root/hdfs/writer.h"

namespace cellfs::hdfs {

template <typename Step>
void Writer::Attempt(const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    Fail(error);
    throw;
  }
}

void Writer::Fail(const Error& error) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = error;
}

void Writer::Append(std::span<const std::string_view> pieces) {
  constexpr size_t kMostGathered = 256 * 1024;
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      std::unique_lock lock(mutex_);
      if (failure_) throw Error(*failure_);
      const std::string_view part = piece.substr(0, kMostGathered);
      piece.remove_prefix(part.size());
      gathered_ += part;
      if (gathered_.size() < kMostGathered) continue;
      lock.unlock();
      Drain();
    }
  }
}

void Writer::Flush() {
  Drain();
  Attempt([this] { output_.Flush(); });
}

void Writer::Sync() {
  const std::shared_lock lock(close_mutex_);
  Drain();
  if (!closed_) Attempt([this] { output_.Sync(); });
}

void Writer::Close() {
  const std::lock_guard lock(close_mutex_);
  closed_ = true;
  try {
    Drain();
  } catch (const Error&) {
    // The stream has a thread and a lease to give up.
    Attempt([this] { output_.Close(); });
    throw;
  }
  Attempt([this] { output_.Close(); });
}

void Writer::Drain() {
  const std::lock_guard drain_lock(drain_mutex_);
  draining_.clear();
  {
    const std::lock_guard lock(mutex_);
    if (failure_) throw Error(*failure_);
    draining_.swap(gathered_);
  }
  Attempt([this] { output_.Write(draining_); });
}

}  // namespace cellfs::hdfs
