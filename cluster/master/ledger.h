#pragma once

#include <functional>
#include <mutex>

#include "cluster/daemon/log_roller.h"
#include "cluster/daemon/presence.h"
#include "cluster/protocol/layout.h"
#include "store/core/batch.h"
#include "store/engine/engine.h"

namespace cellfs {

// The master's store: an embedded engine whose tables have no rows, for the catalog, and the layout as a note in it.
// Opening it takes its folder over, so an earlier master can commit nothing more.
//
// Every step of the master is one commit here followed by telling the servers. A successor need only tell them again.
class Ledger {
 public:
  // A change of the catalog or of the layout. Only one is under way at a time.
  class Change {
   public:
    explicit Change(Ledger& ledger);

    // The version that the servers follow meanwhile.
    [[nodiscard]] const Assignment& before() const { return *before_; }
    [[nodiscard]] Engine& catalog() const { return *ledger_.engine_; }
    FileSeries TakeSeries();
    // With any tables and snapshots that the catalog has gained. Rows without a server get one.
    void Commit(Batch batch = {});

   private:
    Ledger& ledger_;
    std::unique_lock<std::timed_mutex> lock_;
    std::shared_ptr<const Assignment> before_;

   public:
    Layout layout;
  };

  // For the rows of a table, which of the layout's servers is to have them. kNobody to wait.
  using Placer = std::function<ServerId(TableId, const Layout&)>;

  // `on_change` is told of each new version.
  Ledger(Presence& presence, Placer placer, std::function<void()> on_change);

  [[nodiscard]] std::shared_ptr<const Assignment> current() const;
  [[nodiscard]] Engine& catalog() const { return *engine_; }
  // Whether the catalog's own upkeep has changed it since the last version.
  [[nodiscard]] bool IsOutdated() const;
  // Whether another master has taken over, or the log has failed.
  [[nodiscard]] bool IsLost() const;
  // Forgets the parcels that servers have taken in, by their versions. That makes no new version.
  void NoteDelivered(const std::map<ServerId, Timestamp>& versions);

 private:
  void Store(const Layout& layout, Batch& batch);
  void Publish(Assignment assignment);

  Presence& presence_;
  Placer placer_;
  std::function<void()> on_change_;
  std::string folder_;
  std::unique_ptr<Engine> engine_;
  LogRoller roller_{presence_, *engine_};

  std::timed_mutex change_mutex_;
  std::atomic<uint64_t> published_changes_ = 0;
  mutable std::mutex current_mutex_;
  std::shared_ptr<const Assignment> current_;
};

}  // namespace cellfs
