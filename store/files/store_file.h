#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/files/file_set.h"
#include "store/files/pack.h"
#include "store/files/summary.h"
#include "store/format/block.h"

namespace cellfs {

// An immutable sorted file of one family's entries. Each part is a wrapped block:
//
//   (data... | partition)... | top | footer      The dictionary, if any, lies among the first data blocks.
//   partition:  size of the filter | filter of its rows | index of its data blocks
//   top:        handle of the dictionary, or 0 0 | 0, or 1 + count and every qualifier | index of the partitions
//   footer:     u64 offset of the top | u32 version | "cellfsC\0"
//
// An index is a block that maps the last key of each child to its handle.
inline constexpr std::string_view kStoreFileMagic{"cellfsC\0", 8};
inline constexpr size_t kFooterSize = 20;

struct PackUse {
  std::shared_ptr<Pack> pack;
  uint64_t bytes = 0;
};

// Rows from `start` up to `stop`, which is left out. An empty bound is none.
struct RowRange {
  std::string start;
  std::string stop;

  [[nodiscard]] bool EndsBy(std::string_view row) const { return !stop.empty() && stop <= row; }
  [[nodiscard]] bool Contains(std::string_view row) const { return start <= row && !EndsBy(row); }
  [[nodiscard]] RowRange Intersect(const RowRange& other) const;
  bool operator==(const RowRange&) const = default;
};

struct StoreFileInfo {
  uint64_t size = 0;
  // An imported file is written before it commits. This is its commit number, and 0 for other files.
  Timestamp base = 0;
  Summary summary;
  std::vector<PackUse> packs;
};

// A data block as the index knows it.
struct IndexedBlock {
  BlockHandle handle;
  std::string_view last_row;
};

class StoreFile {
 public:
  struct Top {
    std::shared_ptr<const Block> block;
    BlockHandle dictionary;
    std::string_view index;
    std::vector<uint64_t> prefixes;  // Of the index's rows, where a search touches far less memory.
    std::optional<std::vector<std::string_view>> qualifiers;  // Unless there are many.
  };

  struct Partition {
    std::shared_ptr<const Block> block;
    std::string_view filter;
    std::string_view index;
  };

  StoreFile(FileLease lease, StoreFileInfo info) : lease_(std::move(lease)), info_(std::move(info)) {}

  [[nodiscard]] const FileLease& lease() const { return lease_; }
  [[nodiscard]] const StoreFileInfo& info() const { return info_; }
  // Before any reader can see the file. Its puts without a timestamp have steps up to `last_step`.
  void SetCommit(Timestamp commit, std::optional<uint64_t> last_step);
  // Whether a read has met damage.
  [[nodiscard]] bool damaged() const { return damaged_; }

  [[nodiscard]] const Top& top() const;
  [[nodiscard]] Partition ReadPartition(const BlockHandle& handle) const;
  // Null if the file has none.
  [[nodiscard]] std::shared_ptr<const Block> ReadDictionary() const;
  // A data block, past the cache.
  [[nodiscard]] std::shared_ptr<const Block> Read(const BlockHandle& handle) const;

  // The two steps of that. The first reads as much of the range as the file has.
  void ReadBytes(uint64_t offset, uint64_t size, Encoder& out) const;
  void Unwrap(std::string_view wrapped, uint64_t offset, const Block* dictionary, Block& out) const;

  // Visits, in order, the data blocks that may hold rows of `range`.
  void EachBlock(const RowRange& range, const std::function<void(const IndexedBlock&)>& visit) const;

 private:
  [[nodiscard]] std::shared_ptr<Block> Load(const BlockHandle& handle, const Block* dictionary) const;

  FileLease lease_;
  StoreFileInfo info_;
  mutable std::atomic<bool> damaged_ = false;
  mutable std::atomic<bool> top_loaded_ = false;
  mutable std::mutex top_mutex_;
  mutable Top top_;
};

}  // namespace cellfs
