#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "store/model/worker.h"

namespace cellfs {

// What has been opened for reading, by name. Each is closed after some seconds, because other servers remove files
// without a word, and an open file may keep its space.
template <typename Reader>
class Readers {
 public:
  Readers() {
    closer_.Start("close-readers", [this] {
      while (!closer_.stopping() && !IsEmpty()) {
        closer_.Sleep(std::chrono::seconds(15));
        decltype(open_) closing;
        const std::lock_guard lock(mutex_);
        closing.swap(open_);
      }
      return std::nullopt;
    });
  }

  template <typename Open>
  std::shared_ptr<Reader> Get(const std::string& name, const Open& open) {
    constexpr size_t kMostOpen = 4096;
    std::unique_lock lock(mutex_);
    if (const auto found = open_.find(name); found != open_.end()) return found->second;
    const uint64_t drops = drops_;
    lock.unlock();
    std::shared_ptr<Reader> reader = open();
    lock.lock();
    // Meanwhile the name may have passed to another file.
    if (drops == drops_ && open_.size() < kMostOpen) open_.emplace(name, reader);
    closer_.Wake();
    return reader;
  }

  void Drop(const std::string& name) {
    typename decltype(open_)::node_type closing;
    const std::lock_guard lock(mutex_);
    closing = open_.extract(name);
    ++drops_;
  }

 private:
  bool IsEmpty() {
    const std::lock_guard lock(mutex_);
    return open_.empty();
  }

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Reader>> open_;
  uint64_t drops_ = 0;
  Worker closer_;
};

}  // namespace cellfs
