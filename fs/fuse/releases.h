#pragma once

#include <atomic>
#include <boost/intrusive/list.hpp>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "fs/tree/tree.h"

namespace cellfs {

// The releases that are under way.
//
// The kernel sends a release after close has returned, and it may commit a truncation or let go of a view. So a later
// request waits for it if it could tell the difference. No other does, since a release can take long.
class Releases {
 public:
  // One of them, for as long as this lives.
  class Entry : public boost::intrusive::list_base_hook<> {
   public:
    Entry(Releases& releases, const Node& node);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    friend class Releases;

    Releases& releases_;
    const Node& node_;
    uint64_t number_ = 0;
  };

  struct Later {
    Request kind;
    const Node& node;
    std::string_view name;
    const Entry* own = nullptr;  // If it is a release itself.
  };

  explicit Releases(Tree& tree) : tree_(tree) {}

  // Call it without any lock. Throws kInterrupted.
  void AwaitThoseBefore(const Later& request) {
    if (count_ > (request.own ? 1U : 0U)) Await(request);
  }

 private:
  void Await(const Later& request);

  Tree& tree_;
  std::atomic<size_t> count_ = 0;
  std::mutex mutex_;  // Under the shape lock.
  std::condition_variable ended_;
  boost::intrusive::list<Entry> entries_;
  uint64_t next_number_ = 0;
};

}  // namespace cellfs
