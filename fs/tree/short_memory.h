#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "store/model/database.h"

namespace cellfs {

// What is kept for a few seconds at most. Nodes may keep nothing large: the kernel can hold on to a node for ever.
class ShortMemory {
 public:
  using Clock = std::chrono::steady_clock;

  class Keepsake {
   public:
    virtual ~Keepsake() = default;
  };

  // What a lookup has found, for the requests of the same call that follow it.
  struct Glimpse {
    Version version;
    Clock::time_point when;
  };
  static constexpr std::chrono::milliseconds kGlimpseSpan{100};

  // A cell's versions, or a view that will go on showing them.
  using History = std::variant<std::vector<Version>, std::shared_ptr<const TableView>>;

  // `remind` asks for a call of Expire.
  explicit ShortMemory(std::function<void()> remind) : remind_(std::move(remind)) {}

  void Hold(std::shared_ptr<const Keepsake> keepsake);
  std::weak_ptr<const Glimpse> Hold(Glimpse glimpse);
  // `before` is from before `thread` renamed the cell away.
  void NoteRename(const CellAddress& from, pid_t thread, History before);
  // If the process of `thread` has just renamed that cell away, the puts that bring its versions back.
  std::vector<Operation> TakeHistory(const CellAddress& cell, pid_t thread);

  // Drops what is old, and returns how long it is until more will be.
  std::optional<Duration> Expire();
  void Clear();

 private:
  using Place = std::tuple<TableId, std::string, Column>;

  struct Kept {
    Clock::time_point until;
    std::shared_ptr<const Keepsake> keepsake;
    std::optional<Place> renamed;
    History history;
    pid_t process = 0;
    size_t bytes = 0;
  };

  Kept TakeOldest();

  std::function<void()> remind_;
  std::mutex mutex_;
  std::deque<Kept> kept_;
  size_t bytes_ = 0;
  std::deque<std::shared_ptr<const Glimpse>> glimpses_;
  std::map<Place, const Kept*> renames_;
  std::atomic<bool> any_renames_ = false;
};

}  // namespace cellfs
