#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "store/region/view.h"

namespace cellfs {

// Tells cheaply which rows are surely the same in two views of a table: those that both read from the same entries of
// the same files, by the same rules, none of which depends on the time.
class RowChanges {
 public:
  RowChanges(const ViewBasis& past, const ViewBasis& present);

  // For rows in ascending order.
  bool MayDiffer(std::string_view row);

 private:
  // Its entries with a later commit than this may make a difference.
  struct Source {
    std::unique_ptr<Cursor> cursor;
    Timestamp same_until = 0;
  };

  void EnterRegions(std::string_view row);
  void AddSources(FamilyId family, const Region& then, const Region& now);

  const ViewBasis& past_;
  const ViewBasis& present_;
  bool same_rules_;
  std::optional<RowRange> rows_;  // Those that `sources_` are for.
  std::vector<Source> sources_;
};

}  // namespace cellfs
