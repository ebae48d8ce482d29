#pragma once

#include <memory>

#include "store/files/store_file.h"

namespace cellfs {

// Reads the rows of a store file that lie in a range. The file and the range must outlive it.
class FileCursor final : public Cursor {
 public:
  enum class Caching : uint8_t { kUse, kBypass };

  // Once `stopped` is set, the next block that is needed throws kInterrupted.
  FileCursor(const StoreFile& file, const RowRange& range, Caching caching = Caching::kUse,
             const std::atomic<bool>* stopped = nullptr)
      : file_(file), range_(range), caching_(caching), stopped_(stopped) {}

  // False if the file surely lacks the row of `key`, from `key` on. `hash` is the row's. Only Seek may follow.
  bool MayHold(const Key& key, uint64_t hash);

  void Seek(const Key& key) override;
  void Next() override;
  std::optional<std::string> RowBefore(std::optional<std::string_view> row) override;

 private:
  bool FindPartition(const Key& key);
  void LoadPartition();
  void LoadBlock();
  [[nodiscard]] std::shared_ptr<const Block> ReadCached(const BlockHandle& handle) const;
  std::shared_ptr<const Block> ReadInRun(const BlockHandle& handle);
  void Arrive(bool found);

  const StoreFile& file_;
  const RowRange& range_;
  Caching caching_;
  const std::atomic<bool>* stopped_;
  size_t blocks_since_seek_ = 0;

  BlockReader partitions_;
  StoreFile::Partition partition_;
  uint64_t partition_offset_ = 0;
  BlockReader blocks_;
  std::shared_ptr<const Block> block_;
  uint64_t block_offset_ = 0;
  bool block_passes_stop_ = false;
  BlockReader entries_;

  // For a run of blocks, which is read in large pieces and past the cache.
  struct Run {
    std::shared_ptr<const Block> dictionary;
    uint64_t offset = 0;
    uint64_t size = 0;
    Encoder bytes;
    Block block;
  };
  std::shared_ptr<Run> run_;
};

}  // namespace cellfs
