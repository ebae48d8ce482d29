#pragma once

#include "cluster/master/reign.h"
#include "cluster/protocol/master_calls.h"

namespace cellfs {

// Has every server of a table do its part of a command, again if rows change hands meanwhile.
class TableCommands {
 public:
  explicit TableCommands(Reign& reign) : reign_(reign) {}

  bool operator()(const TableCommand& call);
  Done operator()(const master_call::MoveRegion& call);

 private:
  // Returns what any of them returned.
  bool AskAll(const TableCommand& call, const std::function<std::vector<ServerId>(const Layout&)>& servers);
  void Merge(TableId table, std::string_view row);
  void Purge(const TableCommand& call);

  Reign& reign_;
};

}  // namespace cellfs
