#pragma once

#include "cluster/master/reign.h"
#include "cluster/protocol/master_calls.h"

namespace cellfs {

// One connection's backup of the cluster as an embedded store, or copy of such a store into the cluster.
// The two have the same files, so only meta is rewritten.
class StoreTransfer {
 public:
  explicit StoreTransfer(Reign& reign) : reign_(reign), core_(reign.ledger.catalog().core()) {}

  std::string operator()(const master_call::BeginBackup& call);
  std::string_view operator()(const master_call::ReadFile& call);
  Done operator()(const master_call::BeginCopy& call);
  Done operator()(const master_call::WriteFile& call);
  Done operator()(const master_call::EndCopy& call);

 private:
  void CheckBegun() const;
  // The entries that are new to the cluster. Throws if any is in the way of one that it has.
  [[nodiscard]] std::map<TableId, TableState> Newcomers() const;
  // Sees that the cluster neither has nor will make a file with the name of one that is to come.
  void ReserveNames();

  Reign& reign_;
  Core& core_;
  Sweeper::Hold hold_;
  std::unique_ptr<BackupImage> image_;
  std::string buffer_;

  master_call::BeginCopy copy_;
  std::string draft_name_;
  std::unique_ptr<AppendableFile> draft_;
};

}  // namespace cellfs
