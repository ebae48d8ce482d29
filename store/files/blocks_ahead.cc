#include "store/files/blocks_ahead.h"

#include "store/files/crew.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

std::atomic<size_t>& Held() {
  static std::atomic<size_t> count = 0;
  return count;
}

}  // namespace

std::shared_ptr<BlocksAhead> BlocksAhead::Start(const StoreFile& file, size_t partition) {
  // Each has up to a megabyte, outside the memory budget.
  constexpr size_t kMostHeld = 32;
  if (Held() >= kMostHeld) return nullptr;
  try {
    auto blocks = std::make_shared<BlocksAhead>(file, partition);
    std::packaged_task<void()> help([weak = std::weak_ptr(blocks)] {
      if (const auto wanted = weak.lock()) wanted->Help();
    });
    static Crew crew;
    crew.Offer(help);
    return blocks;
  } catch (const Error&) {
    return nullptr;
  }
}

BlocksAhead::BlocksAhead(const StoreFile& file, size_t partition)
    : partition_(partition), dictionary_(file.ReadDictionary()) {
  const auto part = file.ReadPartition(partition);
  if (part->index.size() == 0) Decoder::Fail();
  handles_.resize(part->index.size());
  for (size_t block = 0; block < handles_.size(); ++block) handles_[block] = part->index.At(block).handle;
  const uint64_t begin = handles_.front().offset;
  file.ReadBytes({begin, handles_.back().offset + handles_.back().size - begin}, 0, wrapped_);
  blocks_.resize(handles_.size());
  ready_from_ = handles_.size();
  ++Held();
}

BlocksAhead::~BlocksAhead() { --Held(); }

bool BlocksAhead::Take(size_t block, Encoder& out) {
  if (block < wanted_from_.load(std::memory_order_relaxed)) return false;
  wanted_from_.store(block + 1, std::memory_order_relaxed);
  if (block < ready_from_.load(std::memory_order_acquire)) return Unwrap(block, out);
  std::swap(out, blocks_[block]);
  Prefetch(out.data(), out.size());
  return true;
}

bool BlocksAhead::Unwrap(size_t block, Encoder& out) const {
  const BlockHandle& handle = handles_[block];
  try {
    Decoder in(wrapped_.view());
    in.Raw(handle.offset - handles_.front().offset);
    UnwrapBlock(in.Raw(handle.size), handle.offset, dictionary_ ? &dictionary_->decompressor : nullptr, out);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void BlocksAhead::Help() {
  for (size_t block = blocks_.size(); block-- > wanted_from_.load(std::memory_order_relaxed);) {
    if (!Unwrap(block, blocks_[block])) return;
    ready_from_.store(block, std::memory_order_release);
  }
}

}  // namespace cellfs
