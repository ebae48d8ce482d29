#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "store/files/file_cursor.h"
#include "store/region/family_reader.h"
#include "store/region/region.h"
#include "store/region/table_schema.h"

namespace cellfs {

// Fills in all of `cell` but its family and `expires`. Its extents, if any, go to `extents`.
void Describe(const FileSet& files, const Entry& put, std::vector<Extent>& extents, ScannedCell& cell);

// The reads of one region at one point. All that it is given must outlive it, and the readers that it opens.
class RegionReader {
 public:
  // A live cell, which proves that its directories exist.
  struct Witness {
    std::string qualifier;
    Timestamp expires = kEndOfTime;
  };

  struct FoundDirectory : Directory {
    std::string witness;
  };

  // `pending` holds entries that are not committed yet, and are to be seen all the same.
  RegionReader(const FileSet& files, const Region& region, const TableSchema& schema, ReadPoint point,
               const MemStore* pending = nullptr)
      : files_(files), region_(region), schema_(schema), point_(point), pending_(pending) {}

  [[nodiscard]] std::optional<Version> Newest(std::string_view row, const FamilyLayout& family,
                                              std::string_view qualifier) const;
  [[nodiscard]] std::vector<Version> Versions(std::string_view row, const FamilyLayout& family,
                                              std::string_view qualifier, ColumnJudge::Depth depth) const;

  // No family means the row's own directory.
  [[nodiscard]] std::optional<FoundDirectory> GetDirectory(std::string_view row, const FamilyLayout* family) const;
  // Some live cell, looking from `hint` on first.
  [[nodiscard]] std::optional<Witness> FindCell(std::string_view row, const FamilyLayout& family,
                                                std::string_view hint = {}) const;
  // What a directory has that was made in bulk.
  [[nodiscard]] Directory ImplicitDirectory() const;
  // Until when the row surely has some family directory, if it has one.
  [[nodiscard]] std::optional<Timestamp> HasFamilies(std::string_view row) const;

  // False if a put at `time` needs nothing from the column: no attributes to inherit and no later timestamp to pass.
  // One that brings attributes must not force them on a cell that has the usual ones.
  [[nodiscard]] bool PutMustRead(FamilyId family, Timestamp time, bool brings_attributes) const;
  // No version of the family has a higher one.
  [[nodiscard]] Timestamp GreatestTimestamp(FamilyId family) const;

  // From here on, reads may lack the versions whose timestamps are below this, and all directory records.
  void PassOverBefore(Timestamp timestamp) { least_timestamp_ = timestamp; }

  // For a read of only one row, filters can rule files out.
  [[nodiscard]] FamilyReader Open(const FamilyLayout& family, ColumnJudge::Depth depth,
                                  std::optional<std::string_view> only_row = {}) const;
  // With the history that reads at `since` need.
  [[nodiscard]] std::unique_ptr<Cursor> OpenCursor(FamilyId family, Timestamp since,
                                                   std::optional<std::string_view> only_row = {}) const;

  // Tells the region of a read that passed many entries for few results.
  void NoteEffort(uint64_t entries_passed, uint64_t results) const;

 private:
  using Cursors = std::vector<std::unique_ptr<Cursor>>;

  template <typename Visit>
  void EachMemStore(Visit visit) const;
  [[nodiscard]] std::span<const FileRef> Files(FamilyId family) const;
  [[nodiscard]] std::span<const FileRef> History(FamilyId family, Timestamp since) const;
  [[nodiscard]] Cursors OpenMemStores(FamilyId family, size_t room_for_more) const;
  // Whether a read of the newest versions needs no more of the files than OpenLatestOfRow gives.
  [[nodiscard]] bool LatestEntriesWillDo(FamilyId family) const;
  [[nodiscard]] bool HasFamilyTombstones(FamilyId family) const;
  [[nodiscard]] std::optional<Witness> FindCell(FamilyReader& reader, std::string_view row,
                                                std::string_view hint) const;
  [[nodiscard]] Version ToVersion(const Entry& put, Timestamp expires) const;

  const FileSet& files_;
  const Region& region_;
  const TableSchema& schema_;
  ReadPoint point_;
  const MemStore* pending_;
  Timestamp least_timestamp_ = 0;
};

}  // namespace cellfs
