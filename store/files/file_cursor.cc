#include "store/files/file_cursor.h"

#include <algorithm>

#include "store/format/filter.h"
#include "store/model/error.h"

namespace cellfs {

bool FileCursor::MayHold(const Key& key, uint64_t hash) {
  entry_ = nullptr;
  return range_.Contains(key.row) && FindPartition(key) && FilterMayHold(partition_.filter, hash);
}

void FileCursor::Seek(const Key& key) {
  const Key target = key.row < range_.start ? Key{range_.start} : key;
  // Going back within a column, or on to the next, seldom leaves the block.
  if (entry_ && Compare(target, blocks_.entry()) <= 0 && entries_.First() && Compare(entries_.entry(), target) <= 0) {
    Arrive(entries_.Seek(target));
    return;
  }
  entry_ = nullptr;
  blocks_since_seek_ = 0;
  if (range_.EndsBy(target.row) || !FindPartition(target) || !blocks_.Seek(target)) return;
  LoadBlock();
  Arrive(entries_.Seek(target));
}

void FileCursor::Next() {
  if (entries_.Next()) {
    Arrive(true);
    return;
  }
  entry_ = nullptr;
  if (!blocks_.Next()) {
    if (!partitions_.Next()) return;
    LoadPartition();
    blocks_.First();
  }
  ++blocks_since_seek_;
  LoadBlock();
  Arrive(entries_.First());
}

std::optional<std::string> FileCursor::RowBefore(std::optional<std::string_view> row) {
  entry_ = nullptr;
  if (!range_.stop.empty() && (!row || range_.stop < *row)) row = range_.stop;
  const Key key{row.value_or("")};
  const BlockReader* holder = nullptr;
  if (row && FindPartition(key) && blocks_.Seek(key)) {
    LoadBlock();
    if (entries_.SeekBefore(&key)) {
      holder = &entries_;
    } else if (blocks_.SeekBefore(&key)) {
      holder = &blocks_;
    }
  }
  if (!holder) {
    partitions_.Reset(file_.top().index, file_.info().base);
    if (partitions_.SeekBefore(row ? &key : nullptr)) holder = &partitions_;
  }
  if (!holder || holder->entry().row < range_.start) return std::nullopt;
  return std::string(holder->entry().row);
}

bool FileCursor::FindPartition(const Key& key) {
  const StoreFile::Top& top = file_.top();
  partitions_.Reset(top.index, file_.info().base);
  const auto [first, last] = std::ranges::equal_range(top.prefixes, PrefixOf(key.row));
  if (!partitions_.SeekAmong(key, first - top.prefixes.begin(), last - top.prefixes.begin())) return false;
  LoadPartition();
  return true;
}

void FileCursor::LoadPartition() {
  const auto handle = BlockHandle::Decode(partitions_.entry().value);
  if (partition_.block && partition_offset_ == handle.offset) return;
  partition_ = file_.ReadPartition(handle);
  partition_offset_ = handle.offset;
  blocks_.Reset(partition_.index, file_.info().base);
}

void FileCursor::LoadBlock() {
  // A long scan would push out of the cache the blocks that are read again.
  constexpr size_t kCachedRun = 32;
  const auto handle = BlockHandle::Decode(blocks_.entry().value);
  block_passes_stop_ = range_.EndsBy(blocks_.entry().row);
  if (block_ && block_offset_ == handle.offset) return;
  if (stopped_ && *stopped_) throw Error(Fault::kInterrupted, "the store is closing");
  block_.reset();
  block_ = caching_ == Caching::kBypass || blocks_since_seek_ >= kCachedRun ? ReadInRun(handle) : ReadCached(handle);
  block_offset_ = handle.offset;
  entries_.Reset(block_->bytes(), file_.info().base);
}

std::shared_ptr<const Block> FileCursor::ReadCached(const BlockHandle& handle) const {
  const FileLease& lease = file_.lease();
  auto block = lease.files().cache().Find(lease.id(), handle.offset);
  if (!block) {
    block = file_.Read(handle);
    lease.files().cache().Insert(lease.id(), handle.offset, block);
  }
  return block;
}

std::shared_ptr<const Block> FileCursor::ReadInRun(const BlockHandle& handle) {
  constexpr uint64_t kReadAhead = 64 << 10;
  if (!run_) run_ = std::make_shared<Run>(Run{file_.ReadDictionary()});
  if (handle.offset < run_->offset || handle.offset - run_->offset >= run_->size ||
      handle.size > run_->size - (handle.offset - run_->offset)) {
    run_->size = 0;
    try {
      file_.ReadBytes(handle.offset, std::max(handle.size, kReadAhead), run_->bytes);
    } catch (const Error&) {
      // The fault may lie in a block that is never needed.
      file_.ReadBytes(handle.offset, handle.size, run_->bytes);
    }
    run_->offset = handle.offset;
    run_->size = run_->bytes.size();
  }
  const std::string_view wrapped = run_->bytes.view().substr(handle.offset - run_->offset, handle.size);
  file_.Unwrap(wrapped, handle.offset, run_->dictionary.get(), run_->block);
  return {run_, &run_->block};
}

void FileCursor::Arrive(bool found) {
  entry_ = found && !(block_passes_stop_ && range_.EndsBy(entries_.entry().row)) ? &entries_.entry() : nullptr;
}

}  // namespace cellfs
