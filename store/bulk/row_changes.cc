#include "store/bulk/row_changes.h"

#include <algorithm>

namespace cellfs {
namespace {

constexpr Timestamp kNever = -1;

bool AreSameAndTimeless(const FamilyLayout& left, const FamilyLayout& right) {
  const auto same = [](const Retention& one, const Retention& other) {
    return one.since == other.since && one.versions == other.versions && one.ttl == Duration::zero() &&
           other.ttl == Duration::zero();
  };
  return left.id == right.id && std::ranges::equal(left.retention, right.retention, same);
}

bool HaveSameRules(const TableSchema& left, const TableSchema& right) {
  // Directories that were made in bulk have the table's owner.
  return left.info.attributes.uid == right.info.attributes.uid &&
         left.info.attributes.gid == right.info.attributes.gid && AreSameAndTimeless(left.rows, right.rows) &&
         std::ranges::equal(left.layouts, right.layouts, AreSameAndTimeless);
}

std::vector<const FileRef*> FilesRead(const Region& region, FamilyId family, Timestamp time) {
  std::vector<const FileRef*> files;
  const Store* store = region.record->FindStore(family);
  if (!store) return files;
  files.reserve(store->files.size());
  for (const FileRef& file : store->files) files.push_back(&file);
  for (const FileRef& file : store->history) {
    if (file.needed_before > time) files.push_back(&file);
  }
  return files;
}

bool IsAmong(const FileRef& file, std::span<const FileRef* const> files) {
  return std::ranges::any_of(files, [&](const FileRef* it) { return it->file == file.file && it->rows == file.rows; });
}

}  // namespace

RowChanges::RowChanges(const ViewBasis& past, const ViewBasis& present)
    : past_(past), present_(present), same_rules_(HaveSameRules(*past.schema, *present.schema)) {}

bool RowChanges::MayDiffer(std::string_view row) {
  if (!same_rules_) return true;
  if (!rows_ || rows_->EndsBy(row)) EnterRegions(row);
  for (const auto& [cursor, same_until] : sources_) {
    for (; cursor->entry(); cursor->Next()) {
      const int order = CompareBytes(cursor->entry()->row, row);
      if (order > 0) break;
      if (order == 0 && cursor->entry()->sequence.commit > same_until) return true;
    }
  }
  return false;
}

void RowChanges::EnterRegions(std::string_view row) {
  const Region& then = past_.state->RegionOf(row);
  const Region& now = present_.state->RegionOf(row);
  rows_ = then.record->rows.Intersect(now.record->rows);
  sources_.clear();
  AddSources(present_.schema->rows.id, then, now);
  for (const FamilyLayout& family : present_.schema->layouts) AddSources(family.id, then, now);
  for (const Source& source : sources_) source.cursor->Seek({row});
}

void RowChanges::AddSources(FamilyId family, const Region& then, const Region& now) {
  for (const Region* region : {&then, &now}) {
    for (const auto& memstore : region->memstores) {
      sources_.push_back({std::make_unique<MemCursor>(*memstore, family), kNever});
    }
  }
  const auto add = [&](const FileRef& file, Timestamp same_until) {
    if (file.summary().commits.greatest <= same_until) return;
    sources_.push_back({std::make_unique<FileCursor>(*file.file, file.rows), same_until});
  };
  const auto files_then = FilesRead(then, family, past_.point.now);
  const auto files_now = FilesRead(now, family, present_.point.now);
  const Timestamp seen_by_both = std::min(past_.point.commit, present_.point.commit);
  for (const FileRef* file : files_then) {
    add(*file, IsAmong(*file, files_now) && file->summary().expiries.empty() ? seen_by_both : kNever);
  }
  for (const FileRef* file : files_now) {
    if (!IsAmong(*file, files_then)) add(*file, kNever);
  }
}

}  // namespace cellfs
