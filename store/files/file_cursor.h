#pragma once

#include <memory>

#include "store/files/read_window.h"
#include "store/files/store_file.h"

namespace cellfs {

class BlocksAhead;

// Reads the rows of a store file that lie in a range. The file and the range must outlive it.
class FileCursor final : public Cursor {
 public:
  enum class Caching : uint8_t { kUse, kBypass };

  // Once `stopped` is set, the next block that is needed throws kInterrupted.
  FileCursor(const StoreFile& file, const RowRange& range, Caching caching = Caching::kUse,
             const std::atomic<bool>* stopped = nullptr)
      : file_(file), range_(range), caching_(caching), stopped_(stopped) {}

  // False if the file surely lacks the row of `key`, from `key` on. `hash` is the row's. Only Seek may follow.
  // From then on the cursor is for that row, and may end with it.
  bool MayHold(const Key& key, uint64_t hash);

  void Seek(const Key& key) override;
  void Next() override;
  void SkipTo(const Key& key) override;
  std::optional<std::string> RowBefore(std::optional<std::string_view> row) override;

 private:
  static constexpr size_t kNone = SIZE_MAX;

  bool FindPartition(const Key& key);
  bool FindBlock(const Key& key);
  void LoadPartition(size_t number);
  void LoadBlock(size_t number);
  void NextBlock();
  void NextPartition();
  [[nodiscard]] bool IsDoneWithBlock() const { return one_row_ && partition_->index.At(block_number_).ends_row; }
  // The bytes of a block as the file has them. The longer a run of blocks has gone on, the further it reads ahead.
  std::string_view ReadWrapped(const BlockHandle& handle);
  void Arrive(bool found) {
    entry_ = found && !(may_pass_stop_ && range_.EndsBy(entries_.entry().row)) ? &entries_.entry() : nullptr;
  }

  const StoreFile& file_;
  const RowRange& range_;
  Caching caching_;
  const std::atomic<bool>* stopped_;
  bool one_row_ = false;
  size_t blocks_since_seek_ = 0;

  size_t partition_number_ = kNone;
  std::shared_ptr<const Partition> partition_;
  bool may_pass_stop_ = false;  // In this partition.
  size_t block_number_ = kNone;
  Encoder block_;
  BlockReader entries_;

  std::shared_ptr<const Dictionary> dictionary_;
  ReadWindow window_;
  bool missed_cache_ = false;  // With the last block.
  std::shared_ptr<BlocksAhead> these_blocks_;
  std::shared_ptr<BlocksAhead> next_blocks_;
};

}  // namespace cellfs
