#pragma once

#include <functional>
#include <memory>
#include <span>

#include "store/core/core.h"

namespace cellfs {

// What a flush or compaction made of one family's entries.
struct Rewritten {
  FamilyId family{};
  Timestamp as_of = 0;
  bool complete = false;
  std::shared_ptr<StoreFile> live;
  std::shared_ptr<StoreFile> history;
  bool lost_history = false;

  void AppendFiles(std::vector<std::shared_ptr<StoreFile>>& files) const;
  // Puts the new files in the place of `inputs`, or before all others if there are none.
  void Install(RegionRecord& record, std::span<const FileRef> inputs) const;
};

// The part that flushes and compactions share.
struct StoreRewrite {
  TableId table{};
  const FamilyLayout& layout;
  Timestamp as_of = 0;
  bool complete = false;
  bool has_own_ttls = false;
  bool keep_history = true;
  std::function<bool(std::string_view row)> is_abandoned;
  // If set, live values move out of the packs that it picks.
  std::function<bool(const Pack&)> vacate;

  Rewritten Run(Core& core, Cursor& input) const;
};

bool KeepsHistory(const Core& core, const TableSchema& schema);

}  // namespace cellfs
