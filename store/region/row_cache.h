#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "store/region/region.h"

namespace cellfs {

// What the files hold of one row, through the cache, where a row that is read often is one lookup however many files
// and versions it has. A column lacks its older entries if ColumnJudge::DecidesAlone its latest.
// Null if the files lack the row. `files` must not be empty, and must outlive the cursor.
std::unique_ptr<Cursor> OpenLatestOfRow(std::span<const FileRef> files, std::string_view row);

inline void PrefetchFilters(std::span<const FileRef> files, std::string_view row, uint64_t hash) {
  for (const FileRef& file : files) file.file->PrefetchFilter(row, hash);
}

// Adds a cursor for each of the files, or for each that may hold `only_row`.
void OpenFiles(std::span<const FileRef> files, std::optional<std::string_view> only_row,
               std::vector<std::unique_ptr<Cursor>>& cursors);

}  // namespace cellfs
