#pragma once

#include <memory>
#include <mutex>

#include "store/core/core.h"

namespace cellfs {

// One row of hbase/meta.
struct RegionSummary {
  std::string table;  // As namespace:name.
  RegionInfo info;
  RegionId id{};
  uint64_t epoch = 0;
  Timestamp changed = 0;
};

// The regions that the core holds: of one table in the state that `basis` reads, or of all tables that exist.
std::vector<RegionSummary> SummarizeRegions(const ViewBasis& basis);
std::vector<RegionSummary> SummarizeRegions(const Core& core);
// hbase/meta with these rows. `stored` is its state in a store, which has none.
std::shared_ptr<const TableState> WithSummaries(const TableState& stored, std::span<const RegionSummary> regions);

// The table hbase/meta as users see it: a row for each region, named by its table, with its figures as text.
class MetaView {
 public:
  explicit MetaView(Core& core) : core_(core) {}

  ViewBasis Read();

 private:
  Core& core_;
  std::mutex mutex_;
  std::shared_ptr<const TableState> built_;
  uint64_t built_for_ = 0;
};

}  // namespace cellfs
