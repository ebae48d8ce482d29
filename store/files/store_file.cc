#include "store/files/store_file.h"

#include "store/model/error.h"

namespace cellfs {

RowRange RowRange::Intersect(const RowRange& other) const {
  return {std::max(start, other.start), stop.empty() || other.EndsBy(stop) ? other.stop : stop};
}

void StoreFile::SetCommit(Timestamp commit, std::optional<uint64_t> last_step) {
  info_.base = commit;
  info_.summary.commits = {commit, commit};
  if (last_step) {
    // The writer saw kAtCommit for these.
    info_.summary.timestamps.least = std::max<Timestamp>(info_.summary.timestamps.least, 0);
    if (info_.summary.timestamps.greatest == kAtCommit) info_.summary.timestamps.least = commit;
    info_.summary.timestamps.Add(commit + static_cast<Timestamp>(*last_step));
    // It counted their TTLs from 0.
    if (TimeBounds& expiries = info_.summary.expiries; expiries.greatest < commit && !expiries.empty()) {
      expiries.greatest = After(info_.summary.timestamps.greatest, Duration(expiries.greatest));
    }
  }
}

const StoreFile::Top& StoreFile::top() const {
  if (top_loaded_.load(std::memory_order_acquire)) return top_;
  const std::lock_guard lock(top_mutex_);
  if (top_loaded_) return top_;

  Encoder footer;
  const uint64_t footer_offset = info_.size - std::min<uint64_t>(info_.size, kFooterSize);
  ReadBytes(footer_offset, kFooterSize, footer);
  Decoder in(footer.view());
  const auto offset = in.Fixed<uint64_t>();
  const auto version = in.Fixed<uint32_t>();
  if (in.rest() != kStoreFileMagic || offset > footer_offset || version != kFormatVersion) {
    damaged_ = true;
    throw Error(Fault::kIo, "{} does not end as a store file of format version {} does", lease_.name(), kFormatVersion);
  }

  Top top{Load({offset, footer_offset - offset}, nullptr)};
  in = Decoder(top.block->bytes());
  top.dictionary = BlockHandle::Decode(in);
  if (const size_t count = in.Count(); count != 0) {
    top.qualifiers.emplace(count - 1);
    for (std::string_view& qualifier : *top.qualifiers) qualifier = in.Bytes();
  }
  top.index = in.rest();
  BlockReader index;
  index.Reset(top.index, 0);
  for (bool more = index.First(); more; more = index.Next()) top.prefixes.push_back(PrefixOf(index.entry().row));
  top_ = std::move(top);
  top_loaded_.store(true, std::memory_order_release);
  return top_;
}

StoreFile::Partition StoreFile::ReadPartition(const BlockHandle& handle) const {
  BlockCache& cache = lease_.files().cache();
  Partition partition{cache.Find(lease_.id(), handle.offset)};
  if (!partition.block) {
    partition.block = Load(handle, nullptr);
    cache.Insert(lease_.id(), handle.offset, partition.block);
  }
  Decoder in(partition.block->bytes());
  partition.filter = in.Bytes();
  partition.index = in.rest();
  return partition;
}

std::shared_ptr<const Block> StoreFile::ReadDictionary() const {
  const BlockHandle& handle = top().dictionary;
  if (handle.size == 0) return nullptr;
  BlockCache& cache = lease_.files().cache();
  if (auto cached = cache.Find(lease_.id(), handle.offset)) return cached;
  const std::shared_ptr<Block> dictionary = Load(handle, nullptr);
  dictionary->Digest();
  cache.Insert(lease_.id(), handle.offset, dictionary);
  return dictionary;
}

std::shared_ptr<const Block> StoreFile::Read(const BlockHandle& handle) const {
  return Load(handle, ReadDictionary().get());
}

void StoreFile::ReadBytes(uint64_t offset, uint64_t size, Encoder& out) const {
  size = std::min(size, info_.size - std::min(offset, info_.size));
  out.Clear();
  try {
    lease_.files().disk().Read(lease_.name(), offset, {out.Extend(size), size});
  } catch (const Error& error) {
    if (error.fault() == Fault::kIo) damaged_ = true;
    throw;
  }
}

void StoreFile::Unwrap(std::string_view wrapped, uint64_t offset, const Block* dictionary, Block& out) const {
  try {
    out.Unwrap(wrapped, offset, dictionary);
  } catch (const Error& error) {
    damaged_ = true;
    throw Error(Fault::kIo, "{} is damaged at byte {}: {}", lease_.name(), offset, error.what())
        .WithRemedy("unmount and run 'cellfs check'");
  }
}

std::shared_ptr<Block> StoreFile::Load(const BlockHandle& handle, const Block* dictionary) const {
  static thread_local Encoder wrapped;
  ReadBytes(handle.offset, handle.size, wrapped);
  auto block = std::make_shared<Block>();
  Unwrap(wrapped.view(), handle.offset, dictionary, *block);
  return block;
}

void StoreFile::EachBlock(const RowRange& range, const std::function<void(const IndexedBlock&)>& visit) const {
  const Key first{range.start};
  BlockReader partitions;
  partitions.Reset(top().index, info_.base);
  for (bool more = partitions.Seek(first); more; more = partitions.Next()) {
    const Partition partition = ReadPartition(BlockHandle::Decode(partitions.entry().value));
    BlockReader blocks;
    blocks.Reset(partition.index, info_.base);
    for (bool found = blocks.Seek(first); found; found = blocks.Next()) {
      visit({BlockHandle::Decode(blocks.entry().value), blocks.entry().row});
      if (range.EndsBy(blocks.entry().row)) return;
    }
  }
}

}  // namespace cellfs
