#pragma once

#include "cluster/master/reign.h"
#include "cluster/protocol/master_calls.h"

namespace cellfs {

// The master's engine makes each change as the embedded store would. What it cannot know is whether a table has rows.
class CatalogChanges {
 public:
  explicit CatalogChanges(Reign& reign) : reign_(reign), catalog_(reign.ledger.catalog()) {}

  TableId operator()(const master_call::CreateEntry& call);
  Done operator()(const master_call::RemoveEntry& call);
  Done operator()(const master_call::MoveEntry& call);
  Done operator()(const master_call::SetEntryAttributes& call);
  Done operator()(const master_call::Truncate& call);
  bool operator()(const master_call::AlterTable& call);
  bool operator()(const master_call::AlterFamily& call);
  Done operator()(const master_call::AddFamily& call);
  Done operator()(const master_call::DeclareFamilies& call);
  Done operator()(const master_call::RemoveFamily& call);
  Done operator()(const master_call::SetSnapshot& call);

 private:
  // No server serves the table from before the commit until it has heard of it. So all freeze the same moment for a
  // snapshot, and none takes a write that a change which others already show would remove.
  Done ChangeAtStandstill(TableId table, const std::function<void()>& make);
  // A row of the table, or one with that family. If there is none, none can come before the change's commit.
  std::optional<std::string> FindAnyRow(const Ledger::Change& change, TableId table,
                                        const std::optional<std::string>& family);
  void CheckEmpty(const Ledger::Change& change, TableId entry);

  Reign& reign_;
  Engine& catalog_;
};

// Returns when no server or client can go by an earlier catalog.
Done Spread(Reign& reign, Timestamp version);
// Makes the change, and spreads it.
Done ChangeCatalog(Reign& reign, const std::function<void()>& change);

}  // namespace cellfs
