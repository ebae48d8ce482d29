#include "store/files/file_cursor.h"

#include <algorithm>

#include "store/files/blocks_ahead.h"
#include "store/format/filter.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

// In blocks. A longer scan would push out of the cache the blocks that are read again.
constexpr size_t kLongRun = 32;

}  // namespace

bool FileCursor::MayHold(const Key& key, uint64_t hash) {
  entry_ = nullptr;
  one_row_ = true;
  return range_.Contains(key.row) && FindPartition(key) && FilterMayHold(partition_->filter, hash);
}

void FileCursor::Seek(const Key& key) {
  const Key target = !range_.start.empty() && key.row < range_.start ? Key{range_.start} : key;
  entry_ = nullptr;
  blocks_since_seek_ = 0;
  if (!range_.EndsBy(target.row) && FindBlock(target)) Arrive(entries_.Seek(target));
}

void FileCursor::Next() {
  if (entries_.Next()) {
    Arrive(true);
  } else {
    NextBlock();
  }
}

void FileCursor::SkipTo(const Key& key) {
  // Searching the indexes costs about as much as going through a block.
  if (entries_.SkipTo(key)) {
    Arrive(true);
    return;
  }
  entry_ = nullptr;
  if (IsDoneWithBlock()) return;
  // Just past a row that ends here lies the next block, which needs no search and continues the run.
  if (const IndexedBlock block = partition_->index.At(block_number_);
      block.ends_row && key.row.starts_with(block.last_row)) {
    NextBlock();
    if (!entry_ || Compare(*entry_, key) >= 0) return;
  }
  const size_t run = blocks_since_seek_;
  Seek(key);
  blocks_since_seek_ = run + 1;
}

std::optional<std::string> FileCursor::RowBefore(std::optional<std::string_view> row) {
  entry_ = nullptr;
  blocks_since_seek_ = 0;
  if (!range_.stop.empty() && (!row || range_.stop < *row)) row = range_.stop;
  const Key key{row.value_or("")};
  const Index& partitions = file_.top().index;
  std::optional<std::string_view> found;
  if (!row || !FindBlock(key)) {
    found = partitions.At(partitions.size() - 1).last_row;
  } else if (entries_.SeekBefore(&key)) {
    found = entries_.entry().row;
  } else if (block_number_ > 0) {
    found = partition_->index.At(block_number_ - 1).last_row;
  } else if (partition_number_ > 0) {
    found = partitions.At(partition_number_ - 1).last_row;
  }
  if (!found || *found < range_.start) return std::nullopt;
  return std::string(*found);
}

bool FileCursor::FindPartition(const Key& key) {
  const Index& partitions = file_.top().index;
  const size_t number = partitions.Find(key, file_.info().base);
  if (number == partitions.size()) return false;
  LoadPartition(number);
  return true;
}

bool FileCursor::FindBlock(const Key& key) {
  if (!FindPartition(key)) return false;
  partition_->index.Prefetch();
  const size_t number = partition_->index.Find(key, file_.info().base);
  if (number == partition_->index.size()) Decoder::Fail();
  LoadBlock(number);
  return true;
}

void FileCursor::LoadPartition(size_t number) {
  if (number == partition_number_) return;
  const StoreFile::Top& top = file_.top();
  const bool may_pass_stop = !range_.stop.empty() && range_.EndsBy(top.index.At(number).last_row);
  partition_ = file_.ReadPartition(number);
  partition_number_ = number;
  may_pass_stop_ = may_pass_stop;
  block_number_ = kNone;
  these_blocks_ = std::move(next_blocks_);
  if (these_blocks_ && these_blocks_->partition() != number) these_blocks_.reset();
}

void FileCursor::LoadBlock(size_t number) {
  if (number == block_number_) return;
  if (stopped_ && *stopped_) throw Error(Fault::kInterrupted, "the store is closing");
  block_number_ = kNone;
  using Outcome = BlockRing::Outcome;
  const auto use = blocks_since_seek_ < kLongRun ? BlockRing::Use::kMayRecur : BlockRing::Use::kInPassing;
  BlockRing& cache = file_.lease().files().cache().data();
  BlockRing::Place& place = partition_->places[number];
  if (blocks_since_seek_ == 0) partition_->index.Prefetch(number);
  const Outcome outcome = caching_ == Caching::kUse ? cache.Find(place, use, block_) : Outcome::kMissing;
  missed_cache_ = outcome != Outcome::kFound;
  if (missed_cache_ && !(these_blocks_ && these_blocks_->Take(number, block_))) {
    const BlockHandle handle = partition_->index.At(number).handle;
    if (!dictionary_) dictionary_ = file_.ReadDictionary();
    file_.Unwrap(ReadWrapped(handle), handle.offset, dictionary_.get(), block_);
  }
  if (outcome == Outcome::kWanted) cache.Insert(place, block_.view());
  entries_.Reset(block_.view(), file_.info().base);
  block_number_ = number;
}

void FileCursor::NextBlock() {
  entry_ = nullptr;
  if (IsDoneWithBlock()) return;
  size_t number = block_number_ + 1;
  if (number == partition_->index.size()) {
    if (partition_number_ + 1 == file_.top().index.size()) return;
    NextPartition();
    number = 0;
  }
  ++blocks_since_seek_;
  LoadBlock(number);
  Arrive(entries_.First());
}

void FileCursor::NextPartition() {
  LoadPartition(partition_number_ + 1);
  // Work in the background leaves the other cores alone.
  const bool wants_help = caching_ == Caching::kUse && missed_cache_ && blocks_since_seek_ >= 4 * kLongRun;
  if (wants_help && !may_pass_stop_ && partition_number_ + 1 < file_.top().index.size()) {
    next_blocks_ = BlocksAhead::Start(file_, partition_number_ + 1);
  }
}

std::string_view FileCursor::ReadWrapped(const BlockHandle& handle) {
  // A few blocks more cost less than a second call. But a row that is cut by the end of a block is no run yet.
  constexpr uint64_t kFirstAhead = 3 << 10;
  const bool in_run = !one_row_ || blocks_since_seek_ >= 2;
  const uint64_t ahead = std::min(ReadWindow::kMostAhead, kFirstAhead + (2 * blocks_since_seek_ * handle.size));
  return window_.Read(file_, handle, in_run ? ahead : 0);
}

}  // namespace cellfs
