#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "cluster/protocol/layout.h"

namespace cellfs {

// The rows that a server answers for. Rows leave only once every request that was let in for them is over.
class ServedRows {
 public:
  using Ranges = std::vector<RowRange>;
  // Held for the length of a request.
  using Pass = std::shared_ptr<const Ranges>;

  // Each throws kMoved unless all of them are served.
  [[nodiscard]] Pass Enter(TableId table, std::string_view row) const;
  [[nodiscard]] Pass Enter(TableId table, std::span<const RowRange> rows) const;

  void Serve(TableId table, Ranges ranges);
  // Lets no more requests in for those rows, and waits for those under way. kTryAgain if that takes long.
  void Suspend(TableId table, const RowRange& rows);

 private:
  struct OfTable {
    Pass present;
    std::vector<std::weak_ptr<const Ranges>> earlier;
  };

  [[nodiscard]] Pass PresentOf(TableId table) const;

  mutable std::mutex mutex_;
  std::map<TableId, OfTable> tables_;
};

}  // namespace cellfs
