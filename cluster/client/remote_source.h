#pragma once

#include "cluster/client/router.h"

namespace cellfs {

// What a view and its scanners read. In the present, it remembers the time at which each range was first scanned, so
// that a second pass, or one that a failure has moved to another server, sees the same.
class RemoteSource {
 public:
  RemoteSource(std::shared_ptr<Router> router, TableId table, Moment moment)
      : router_(std::move(router)), source_{table, std::move(moment)} {}

  [[nodiscard]] const std::shared_ptr<Router>& router() const { return router_; }
  [[nodiscard]] TableId table() const { return source_.table; }
  [[nodiscard]] const region_call::Source& latest() const { return source_; }
  [[nodiscard]] region_call::Source For(const RowRange& rows) const;

  void Pin(const RowRange& rows, Timestamp time);
  // To one time, later than all that their servers have committed.
  void PinTogether(const RowRange& rows);

 private:
  std::shared_ptr<Router> router_;
  region_call::Source source_;
  mutable std::mutex mutex_;
  std::vector<std::pair<RowRange, Timestamp>> pins_;
};

ScanSpec WithRows(ScanSpec spec, const RowRange& rows);

}  // namespace cellfs
