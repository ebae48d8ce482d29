#pragma once

#include "cluster/replica/graft.h"
#include "cluster/replica/receipts.h"
#include "cluster/replica/served_rows.h"
#include "cluster/replica/server_disk.h"
#include "store/engine/engine.h"

namespace cellfs {

// One region server's store: the embedded engine, with a copy of the master's catalog and the regions that the master
// has given it. Flushes, compactions and splits commit in its own log, so fencing that log stops them all.
// The server runs it, and after the server's end the master opens it to hand its regions on.
class Replica {
 public:
  // The assignment that it follows.
  struct Following {
    Timestamp version = 0;
    Layout layout;                  // Without parcels.
    Timestamp catalog_version = 0;  // Its last change. At least 1.
    std::vector<TableInfo> entries;
  };

  // `options.series` is for the files that it writes from now on.
  Replica(SharedRoot& root, const std::string& folder, ServerId server, EngineOptions options);

  [[nodiscard]] ServerId server() const { return server_; }
  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] Core& core() const { return engine_->core(); }
  [[nodiscard]] const ServedRows& served() const { return served_; }
  [[nodiscard]] Receipts& receipts() { return receipts_; }
  [[nodiscard]] uint64_t released_files() const { return disk_->released(); }
  [[nodiscard]] std::shared_ptr<const Following> following() const;
  [[nodiscard]] Timestamp catalog_version() const { return catalog_version_; }

  // Durably. One that is not later than the last is ignored.
  void Follow(const Assignment& assignment);
  // As the calls of these names.
  region_call::Shipment HandOver(const region_call::HandOver& call);
  void StandStill(const region_call::StandStill& call);
  std::optional<std::string> FindAnyRow(const region_call::FindAnyRow& call);
  region_call::Shipment CopyHoldings();
  // While no rows come or go.
  void Restore(TableId table, const Moment& moment, std::string_view prefix);

  // Serves nothing more, and closes the store.
  void Retire();
  // Whether it did, so that it holds no lease.
  [[nodiscard]] bool retired() const;

 private:
  void FollowTable(TableId id, const TableState* catalog, const Layout& layout);
  void FlushAndSuspend(std::optional<TableId> table);
  void CheckFollows(Timestamp version) const;
  region_call::Shipment Ship(const std::map<TableId, ServedRows::Ranges>& rows);

  ServerId server_;
  std::shared_ptr<ServerDisk> disk_;
  std::unique_ptr<Engine> engine_;
  Grafter grafter_;
  Receipts receipts_;
  ServedRows served_;
  std::atomic<Timestamp> catalog_version_ = 0;

  std::mutex change_mutex_;  // Held while rows come or go.
  bool retiring_ = false;

  mutable std::mutex following_mutex_;
  std::shared_ptr<const Following> following_ = std::make_shared<Following>();
};

}  // namespace cellfs
