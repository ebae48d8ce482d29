#include "store/files/block_cache.h"

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <mutex>

namespace cellfs {
namespace {

using Address = std::pair<uint64_t, uint64_t>;

// Evicts by second chance: a hit only sets a flag, and a block that was never hit goes first.
struct alignas(64) Shard {
  struct Cached {
    std::shared_ptr<const Block> block;
    bool used = false;
  };

  std::mutex mutex;
  boost::unordered_flat_map<Address, Cached> blocks;
  std::deque<Address> queue;
  BlockCache::Counts counts;
};

uint64_t Charge(const Block& block) {
  constexpr uint64_t kBookkeeping = 160;
  return block.memory() + kBookkeeping;
}

}  // namespace

struct BlockCache::Shards {
  static constexpr size_t kCount = 16;

  Shard& Of(const Address& address) { return shards.at(boost::hash<Address>()(address) % kCount); }

  uint64_t budget_each = 0;
  std::array<Shard, kCount> shards;
};

BlockCache::BlockCache(uint64_t budget) : shards_(std::make_unique<Shards>()) {
  shards_->budget_each = budget / Shards::kCount;
}

BlockCache::~BlockCache() = default;

std::shared_ptr<const Block> BlockCache::Find(FileId file, uint64_t offset) {
  const Address address(static_cast<uint64_t>(file), offset);
  Shard& shard = shards_->Of(address);
  const std::lock_guard lock(shard.mutex);
  const auto found = shard.blocks.find(address);
  if (found == shard.blocks.end()) {
    ++shard.counts.misses;
    return nullptr;
  }
  ++shard.counts.hits;
  found->second.used = true;
  return found->second.block;
}

void BlockCache::Insert(FileId file, uint64_t offset, std::shared_ptr<const Block> block) {
  const Address address(static_cast<uint64_t>(file), offset);
  Shard& shard = shards_->Of(address);
  const uint64_t charge = Charge(*block);
  const std::lock_guard lock(shard.mutex);
  if (charge > shards_->budget_each || !shard.blocks.emplace(address, Shard::Cached{std::move(block)}).second) return;
  shard.queue.push_back(address);
  shard.counts.bytes += charge;
  while (shard.counts.bytes > shards_->budget_each) {
    const auto oldest = shard.blocks.find(shard.queue.front());
    shard.queue.pop_front();
    if (std::exchange(oldest->second.used, false)) {
      shard.queue.push_back(oldest->first);
    } else {
      shard.counts.bytes -= Charge(*oldest->second.block);
      shard.blocks.erase(oldest);
    }
  }
}

BlockCache::Counts BlockCache::counts() const {
  Counts total;
  for (Shard& shard : shards_->shards) {
    const std::lock_guard lock(shard.mutex);
    total.bytes += shard.counts.bytes;
    total.hits += shard.counts.hits;
    total.misses += shard.counts.misses;
  }
  return total;
}

}  // namespace cellfs
