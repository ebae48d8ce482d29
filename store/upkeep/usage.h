#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "store/region/table_state.h"

namespace cellfs {

// What a table's files and packs are needed for. Each counts once, for the first of these that needs it.
struct Usage {
  uint64_t live_bytes = 0;
  uint64_t snapshot_bytes = 0;
  uint64_t history_bytes = 0;  // Dropped families and tables too.
  uint64_t files = 0;

  // How much of each file or pack the present needs.
  std::unordered_map<FileId, uint64_t> live_share;
  std::unordered_set<FileId> held_by_snapshots;
  std::unordered_set<FileId> held_by_history;

  static Usage Of(const TableState& state);

  // Whether copying out what lives would free enough of the file or pack to be worth it.
  [[nodiscard]] bool IsSparse(FileId id, uint64_t size) const;
  [[nodiscard]] bool HasSparseFiles(const Store& store) const;
};

// Calls `visit` with the lease and the size of the file, and then of each pack that it names.
template <typename Visit>
void EachFile(const FileRef& ref, Visit visit) {
  visit(ref.file->lease(), ref.file->info().size);
  for (const PackUse& use : ref.file->info().packs) visit(use.pack->lease(), use.pack->size());
}

// The same for all that a state names, but for its snapshots.
template <typename Visit>
void EachFile(const TableState& state, Visit visit) {
  for (const auto& region : state.regions) {
    for (const Store& store : region->record->stores) {
      for (const FileRef& ref : store.files) EachFile(ref, visit);
      for (const FileRef& ref : store.history) EachFile(ref, visit);
    }
  }
}

}  // namespace cellfs
