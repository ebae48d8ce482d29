#pragma once

#include <cstdint>
#include <memory>

#include "store/format/file_name.h"
#include "store/format/wrapped_block.h"

namespace cellfs {

// Keeps the blocks that are in use, within a budget.
class BlockCache {
 public:
  struct Counts {
    uint64_t bytes = 0;
    uint64_t hits = 0;
    uint64_t misses = 0;
  };

  explicit BlockCache(uint64_t budget);
  ~BlockCache();

  std::shared_ptr<const Block> Find(FileId file, uint64_t offset);
  void Insert(FileId file, uint64_t offset, std::shared_ptr<const Block> block);
  [[nodiscard]] Counts counts() const;

 private:
  struct Shards;
  std::unique_ptr<Shards> shards_;
};

}  // namespace cellfs
