#pragma once

#include <atomic>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "store/files/store_file.h"
#include "store/region/memstore.h"

namespace cellfs {

// A region's share of a file. After a split two regions share one, each for its own rows.
struct FileRef {
  std::shared_ptr<StoreFile> file;
  RowRange rows;       // Unbounded if the whole file is meant.
  uint64_t bytes = 0;  // Of the file, in those rows.
  // Of history: reads at this time or later do not need the file.
  Timestamp needed_before = kEndOfTime;

  static FileRef Whole(std::shared_ptr<StoreFile> file) {
    const uint64_t bytes = file->info().size;
    return {.file = std::move(file), .bytes = bytes};
  }

  [[nodiscard]] const Summary& summary() const { return file->info().summary; }
  [[nodiscard]] bool shared() const { return rows != RowRange{}; }
  bool operator==(const FileRef&) const = default;
};

uint64_t TotalBytes(std::span<const FileRef> files);
// Where `files` has `run`. Throws kStale if it no longer does.
std::ranges::subrange<std::vector<FileRef>::iterator> FindRun(std::vector<FileRef>& files,
                                                              std::span<const FileRef> run);

// The files of one family in one region.
struct Store {
  FamilyId family{};
  // Latest first: for any one row, each holds later commits than the next.
  std::vector<FileRef> files;
  // What flushes and compactions took out of the files, in the order that they did. Only reads of the past open these.
  std::vector<FileRef> history;
  // When all files were last compacted into one.
  Timestamp compacted = 0;

  // Whether some put in the files has a TTL of its own.
  [[nodiscard]] bool HasOwnTtls() const;
};

// A region's row in meta.
struct RegionRecord {
  RegionId id{};
  uint64_t epoch = 1;  // Of its owner. 0 if it only stands for rows that other servers hold.
  RowRange rows;
  Timestamp flushed = 0;       // The files hold every logged commit up to this one.
  Timestamp clock_floor = 0;   // Its last commit in a file.
  Timestamp horizon = 0;       // History before this time is gone.
  Timestamp rows_changed = 0;  // When a row last came or went.
  std::vector<Store> stores;

  [[nodiscard]] bool elsewhere() const { return epoch == 0; }
  [[nodiscard]] const Store* FindStore(FamilyId family) const;
  Store& StoreFor(FamilyId family);
  [[nodiscard]] uint64_t LiveBytes() const;
};

inline constexpr uint64_t kNotableWaste = 50'000;

// A region at one moment. Only its first MemStore can still grow.
struct Region {
  std::shared_ptr<const RegionRecord> record;
  std::vector<std::shared_ptr<MemStore>> memstores;  // Latest first.
  // How many entries reads have passed in vain. Compaction is due when that outweighs its cost.
  std::shared_ptr<std::atomic<uint64_t>> waste = std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace cellfs
