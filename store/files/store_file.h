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
#include "store/format/index.h"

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
  [[nodiscard]] bool Contains(std::string_view row) const { return (start.empty() || start <= row) && !EndsBy(row); }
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

struct Partition final : FilePart {
  explicit Partition(Encoder block);
  [[nodiscard]] size_t memory() const override;

  std::string_view filter;
  mutable std::vector<BlockRing::Place> places;  // Of each of its data blocks, in the cache.
  Index index;
  Encoder bytes;
};

struct Dictionary final : FilePart {
  explicit Dictionary(std::string_view bytes) : decompressor(bytes) {}
  [[nodiscard]] size_t memory() const override { return decompressor.memory(); }

  BlockDecompressor decompressor;
};

class StoreFile {
 public:
  struct Top {
    struct Part {
      BlockHandle handle;
      mutable BlockCache::PartSlot slot;
      // Where a partition and its filter were when it was last loaded. Only for prefetching.
      mutable std::atomic<const char*> address = nullptr;
      mutable std::atomic<const char*> filter = nullptr;
      mutable std::atomic<size_t> filter_size = 0;
    };

    Index index;
    std::vector<Part> partitions;
    Part dictionary;
    Encoder bytes;
    std::optional<std::vector<std::string_view>> qualifiers;  // Unless there are many.
  };

  StoreFile(FileLease lease, StoreFileInfo info) : lease_(std::move(lease)), info_(std::move(info)) {}
  ~StoreFile();

  [[nodiscard]] const FileLease& lease() const { return lease_; }
  [[nodiscard]] const StoreFileInfo& info() const { return info_; }
  // Before any reader can see the file. Its puts without a timestamp have steps up to `last_step`.
  void SetCommit(Timestamp commit, std::optional<uint64_t> last_step);
  // Whether a read has failed lately. The fault may have passed, so this lapses: each time after twice as long.
  [[nodiscard]] bool damaged() const;
  void NoteDamage() const;
  [[nodiscard]] Timestamp damaged_until() const { return damaged_until_; }

  [[nodiscard]] const Top& top() const {
    if (!top_loaded_.load(std::memory_order_acquire)) LoadTop();
    return *top_;
  }
  [[nodiscard]] std::shared_ptr<const Partition> ReadPartition(size_t number) const;
  // Ahead of a look at the row's filter, so that the waits for those of several files overlap.
  void PrefetchFilter(std::string_view row, uint64_t hash) const;
  // Null if the file has none.
  [[nodiscard]] std::shared_ptr<const Dictionary> ReadDictionary() const;

  // The two steps of reading a block past the cache. The first adds up to `ahead` of the bytes that follow, if they
  // can be read.
  void ReadBytes(const BlockHandle& handle, uint64_t ahead, Encoder& out) const;
  void Unwrap(std::string_view wrapped, uint64_t offset, const Dictionary* dictionary, Encoder& out) const;

  // Visits, in order, the data blocks that may hold rows of `range`.
  void EachBlock(const RowRange& range, const std::function<void(const IndexedBlock&)>& visit) const;

 private:
  void LoadTop() const;
  [[nodiscard]] Encoder Load(const BlockHandle& handle) const;

  FileLease lease_;
  StoreFileInfo info_;
  mutable std::atomic<Timestamp> damaged_until_ = 0;
  mutable std::atomic<int> times_damaged_ = 0;
  mutable std::atomic<bool> top_loaded_ = false;
  mutable std::mutex top_mutex_;
  mutable std::unique_ptr<const Top> top_;
};

}  // namespace cellfs
