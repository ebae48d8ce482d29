#pragma once

#include <cstdint>
#include <mutex>

#include "store/core/core.h"

namespace cellfs {

// Lets go of the past. That only drops references, so it needs room for just a log record.
class History {
 public:
  explicit History(Core& core) : core_(core) {}

  // Ends the table's window at `time`, even if nothing is lost by that.
  void CloseWindow(const std::shared_ptr<Table>& table, Timestamp time);
  // Gives up all that has left its window, and returns when that will next happen.
  Timestamp Expire();
  // Gives up about this many bytes, oldest first, from all tables. False if there was nothing to give.
  bool GiveWay(uint64_t bytes);

  // Each throws kOutOfRange unless that time is still kept. The second is for names of namespaces and tables.
  void CheckKept(const TableState& state, Timestamp time) const;
  void CheckCatalogKept(Timestamp time) const;

 private:
  // Gives up what only reads before `time` need. Later reads of such times are refused.
  void Forget(const std::shared_ptr<Table>& table, Timestamp time);
  [[nodiscard]] Duration CatalogWindow() const;
  // Returns when there will be more to do.
  Timestamp ExpireSchemas(const Core::TableAndState& entry, Duration window, Timestamp now);

  Core& core_;
  std::mutex mutex_;  // Held from choosing what is to go until it has gone.
};

// The schema at that time, or null if the table did not exist then.
const TableSchema* SchemaThen(const TableState& state, Timestamp time);

}  // namespace cellfs
