#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "store/model/database.h"
#include "store/model/error.h"
#include "store/model/interruptible_mutex.h"

namespace cellfs {

// An editor saves by renaming a cell to its backup's name and creating it again. In HBase the tombstone of that rename
// would end the cell's history, and other applications would find it absent. So the cell is only hidden from this
// mount, and removed a little later unless it has been created again.
class LateRemovals {
 public:
  // `remind` asks for a call of CarryOut.
  LateRemovals(Database& database, std::function<void()> remind) : database_(database), remind_(std::move(remind)) {}

  void Add(const CellAddress& cell, Timestamp newest);
  [[nodiscard]] bool Hides(const CellAddress& cell, Timestamp newest) const;
  // Returns whether there was one. If it was under way, it is over by then.
  bool Cancel(const CellAddress& cell);

  enum class Which : bool { kDue, kAll };
  // Returns how long it is until more are due. One that fails is reported, and its cell shows again.
  std::optional<Duration> CarryOut(Which which, const std::function<void(const Error&)>& report);

 private:
  using Clock = std::chrono::steady_clock;
  using Place = std::tuple<TableId, std::string, Column>;

  struct Removal {
    Timestamp newest = 0;
    Clock::time_point due;
  };

  Database& database_;
  std::function<void()> remind_;
  InterruptibleMutex removing_;  // Held across the database's calls, and to erase from the map.
  mutable std::mutex mutex_;
  std::map<Place, Removal> removals_;
};

}  // namespace cellfs
