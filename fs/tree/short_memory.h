#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "store/model/database.h"

namespace cellfs {

// Views that are kept for a few seconds. Nodes may not keep any: the kernel can hold on to a node for ever.
class ShortMemory {
 public:
  void Hold(std::shared_ptr<const TableView> view);
  // `before` shows the cell as it was before `thread` renamed it away.
  void NoteRename(const CellAddress& from, pid_t thread, std::shared_ptr<const TableView> before);
  // If the process of `thread` has just renamed that cell away, the puts that bring its versions back.
  std::vector<Operation> TakeHistory(const CellAddress& cell, pid_t thread);

  // Drops what is old, and returns how long it is until more will be.
  std::optional<Duration> Expire();
  void Clear();

 private:
  using Clock = std::chrono::steady_clock;
  using Place = std::tuple<TableId, std::string, Column>;

  struct Kept {
    Clock::time_point until;
    std::shared_ptr<const TableView> view;
    std::optional<Place> renamed;
    pid_t process = 0;
  };

  std::mutex mutex_;
  std::deque<Kept> kept_;
  std::map<Place, const Kept*> renames_;
  std::atomic<bool> any_renames_ = false;
};

}  // namespace cellfs
