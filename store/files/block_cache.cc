#include "store/files/block_cache.h"

#include <utility>

namespace cellfs {
namespace {

constexpr uint64_t kRowSlotsShare = 64;

uint64_t Charge(const FilePart& part) {
  constexpr uint64_t kBookkeeping = 128;
  return part.memory() + kBookkeeping;
}

}  // namespace

std::shared_ptr<const FilePart> BlockCache::Find(PartSlot& slot) {
  const std::lock_guard lock(mutex_);
  ++(slot.part_ ? part_counts_.hits : part_counts_.misses);
  slot.used_ = slot.part_ != nullptr;
  return slot.part_;
}

void BlockCache::Insert(PartSlot& slot, std::shared_ptr<const FilePart> part) {
  const uint64_t most = budget_ / 4 * 3;
  const uint64_t charge = Charge(*part);
  const std::lock_guard lock(mutex_);
  if (charge > most || slot.part_) return;
  slot.in_queue_ = queue_.insert(queue_.end(), &slot);
  slot.part_ = std::move(part);
  part_counts_.bytes += charge;
  // By second chance: a hit only sets a flag, and a part that was never hit goes first.
  while (part_counts_.bytes > most) {
    if (std::exchange(queue_.front()->used_, false)) {
      queue_.splice(queue_.end(), queue_, queue_.begin());
    } else {
      Evict(*queue_.front());
    }
  }
  ShareBudget();
}

void BlockCache::Erase(PartSlot& slot) {
  const std::lock_guard lock(mutex_);
  if (!slot.part_) return;
  Evict(slot);
  ShareBudget();
}

bool BlockCache::FindRow(std::string_view name, Encoder& bytes) {
  const uint64_t hash = Checksum(name, 0);
  RowSlot& slot = SlotOf(hash);
  return slot.hash.load(std::memory_order_relaxed) == hash &&
         data_.Find(slot.place, BlockRing::Use::kMayRecur, bytes) == BlockRing::Outcome::kFound &&
         bytes.view().starts_with(name);
}

void BlockCache::InsertRow(std::string_view name, std::string_view bytes) {
  const uint64_t hash = Checksum(name, 0);
  RowSlot& slot = SlotOf(hash);
  data_.Insert(slot.place, bytes);
  slot.hash.store(hash, std::memory_order_relaxed);
}

BlockCache::Counts BlockCache::counts() const {
  const Counts data = data_.counts();
  const std::lock_guard lock(mutex_);
  return {data.bytes + part_counts_.bytes, data.hits + part_counts_.hits, data.misses + part_counts_.misses};
}

void BlockCache::Evict(PartSlot& slot) {
  part_counts_.bytes -= Charge(*slot.part_);
  queue_.erase(slot.in_queue_);
  slot.part_.reset();
}

void BlockCache::ShareBudget() { data_.SetBudget(budget_ - (budget_ / kRowSlotsShare) - part_counts_.bytes); }

BlockCache::RowSlot& BlockCache::SlotOf(uint64_t hash) {
  std::call_once(has_row_slots_,
                 [this] { row_slots_ = std::vector<RowSlot>((budget_ / kRowSlotsShare / sizeof(RowSlot)) + 1); });
  return row_slots_[hash % row_slots_.size()];
}

}  // namespace cellfs
