#pragma once

#include <memory>
#include <mutex>

#include "store/core/core.h"

namespace cellfs {

// The table hbase/meta as users see it: a row for each region, named by its table, with its figures as text.
class MetaView {
 public:
  explicit MetaView(Core& core) : core_(core) {}

  ViewBasis Read();

 private:
  [[nodiscard]] std::shared_ptr<const TableState> Build(const TableState& stored) const;

  Core& core_;
  std::mutex mutex_;
  std::shared_ptr<const TableState> built_;
  uint64_t built_for_ = 0;
};

}  // namespace cellfs
