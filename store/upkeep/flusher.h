#pragma once

#include <functional>
#include <mutex>

#include "store/core/core.h"

namespace cellfs {

// Writes MemStores out as store files, while new ones take the writes.
class Flusher {
 public:
  using Selector = std::function<bool(TableId, const Region&)>;

  // Tables as they were at one moment, with the chosen regions all in files.
  struct Captured {
    Timestamp time = 0;
    TableStates tables;
  };

  explicit Flusher(Core& core) : core_(core) {}

  Captured Flush(const Selector& select);
  Captured FlushAll();
  Captured FlushTable(TableId table);
  // Flushes the larger MemStores, unless all together hold less than `bytes` by the time that it is this call's turn.
  void RelieveMemory(uint64_t bytes);

  [[nodiscard]] uint64_t flushes() const { return flushes_; }

 private:
  Captured FlushLocked(const Selector& select);

  Core& core_;
  std::mutex mutex_;
  std::atomic<uint64_t> flushes_ = 0;
};

}  // namespace cellfs
