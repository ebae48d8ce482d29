#pragma once

#include <set>

#include "cluster/client/remote_values.h"

namespace cellfs {

// Writes rows so that each write applies once, however often it is sent.
class RowWriter {
 public:
  explicit RowWriter(std::shared_ptr<Router> router) : router_(std::move(router)) {}

  // As the functions of Database.
  MutationResult Mutate(TableId table, const Mutation& mutation);
  MutationResult MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                          std::vector<Operation> first);
  void MoveDirectory(const DirectoryAddress& from, const DirectoryAddress& to, IfExists if_exists);
  void Sync();

  [[nodiscard]] const std::shared_ptr<Router>& router() const { return router_; }
  [[nodiscard]] ChunkSpool& spool() { return spool_; }

  static region_call::RequestId NewSlot();
  // For Sync.
  void NoteWritten(ServerId server, TableId table, std::string_view row, const region_call::RequestId& request,
                   Timestamp commit);
  // Whether a write to that row was applied. If not, it never will be.
  std::optional<Receipt> Settle(TableId table, std::string_view row, region_call::RequestId request);
  // Has the master declare those that the table lacks.
  void Declare(TableId table, std::vector<Family> families);

 private:
  class Slot;

  // A server's log reaches the disk in order, so its last write stands for all.
  struct LastWrite {
    TableId table{};
    std::string row;
    region_call::RequestId request;
    Timestamp commit = 0;
  };

  template <typename Call>
  MutationResult Send(const Address& server, TableId table, std::string_view row, Call& call,
                      std::vector<Operation>* operations);
  template <typename Call>
  MutationResult Move(Call call, std::vector<Operation> Call::* operations);
  // With the lock.
  void Forget(ServerId server);

  std::shared_ptr<Router> router_;
  ChunkSpool spool_;
  std::mutex mutex_;
  std::vector<region_call::RequestId> idle_slots_;
  std::map<ServerId, LastWrite> unsynced_;
  // Of those writes. They rest, since a later receipt from another server would hide a loss.
  std::multiset<SlotId> unsynced_slots_;
};

}  // namespace cellfs
