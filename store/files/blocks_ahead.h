#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "store/files/store_file.h"

namespace cellfs {

// The data blocks of a partition that a long scan is about to reach. Another core unwraps them from the last one back
// and the scan from the first, until they meet, so the scan never waits.
class BlocksAhead {
 public:
  // Null if they cannot be read, or too many are held already. The scan then reads them as it comes to them.
  static std::shared_ptr<BlocksAhead> Start(const StoreFile& file, size_t partition);

  BlocksAhead(const StoreFile& file, size_t partition);
  BlocksAhead(BlocksAhead&&) = delete;
  ~BlocksAhead();

  [[nodiscard]] size_t partition() const { return partition_; }
  // False if the block is damaged, or not after the last that was taken.
  bool Take(size_t block, Encoder& out);

 private:
  bool Unwrap(size_t block, Encoder& out) const;
  void Help();

  size_t partition_;
  std::shared_ptr<const Dictionary> dictionary_;
  std::vector<BlockHandle> handles_;
  Encoder wrapped_;
  std::vector<Encoder> blocks_;
  std::atomic<size_t> wanted_from_ = 0;
  std::atomic<size_t> ready_from_ = 0;
};

}  // namespace cellfs
