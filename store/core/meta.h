#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "store/core/table.h"
#include "store/files/file_writer.h"

namespace cellfs {

// Meta is the table that describes all others. It has a row for each schema, region and snapshot:
//
//   'S' | u64 table | u64 since        A TableSchema.
//   'R' | u64 table | u64 region       A RegionRecord.
//   'N' | u64 table | name             A Snapshot.
//   'X' | key                          A Note: u64 commit | value.
//
// Its changes are logged like any others, and a checkpoint writes it out whole as one store file.
inline constexpr RegionId kMetaRegion{0};
inline constexpr FamilyId kMetaFamily{1};

using MetaRows = std::map<std::string, std::string, std::less<>>;
using FileSizes = std::map<FileId, uint64_t>;

// What a server of a cluster keeps beside its tables, and changes in the same commits. The embedded store has none.
struct Note {
  Timestamp commit = 0;
  std::string value;
};
using Notes = std::map<std::string, Note, std::less<>>;

// Reports the note's row, or without a note the row's tombstone.
void ReportNote(std::string_view key, const Note* note, const std::function<void(const Entry&)>& changed);
// Takes the notes out of the rows.
Notes TakeNotes(MetaRows& rows);

// Reports each row that differs, with its new value or none.
void DiffMeta(TableId table, const TableState& before, const TableState& after,
              const std::function<void(const Entry&)>& changed);

MetaRows EncodeMeta(const TableStates& tables);
// Takes a lease on every file that the rows name.
std::map<TableId, TableState> DecodeMeta(const MetaRows& rows, const std::shared_ptr<FileSet>& files,
                                         const FileSizes& sizes);

// The file's name may not have reached the disk yet.
std::shared_ptr<StoreFile> WriteMetaFile(const TableStates& tables, const std::shared_ptr<FileSet>& files,
                                         const Notes& notes = {});
std::shared_ptr<StoreFile> WriteMetaFile(const MetaRows& rows, const std::shared_ptr<FileSet>& files);
MetaRows ReadMetaFile(const StoreFile& file);

}  // namespace cellfs
