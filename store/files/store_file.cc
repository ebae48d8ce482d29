#include "store/files/store_file.h"

#include "store/format/filter.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

template <typename Part>
std::shared_ptr<const Part> Cached(BlockCache& cache, BlockCache::PartSlot& slot, const auto& load) {
  if (auto found = cache.Find(slot)) return std::static_pointer_cast<const Part>(std::move(found));
  std::shared_ptr<const Part> part = load();
  cache.Insert(slot, part);
  return part;
}

}  // namespace

RowRange RowRange::Intersect(const RowRange& other) const {
  return {std::max(start, other.start), stop.empty() || other.EndsBy(stop) ? other.stop : stop};
}

Partition::Partition(Encoder block) : bytes(std::move(block)) {
  Decoder in(bytes.view());
  filter = in.Bytes();
  index = Index(in.rest());
  places.resize(index.size());
}

size_t Partition::memory() const {
  return sizeof *this + bytes.size() + index.memory() + (places.size() * sizeof(BlockRing::Place));
}

StoreFile::~StoreFile() {
  if (!top_) return;
  BlockCache& cache = lease_.files().cache();
  cache.Erase(top_->dictionary.slot);
  for (const Top::Part& partition : top_->partitions) cache.Erase(partition.slot);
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

bool StoreFile::damaged() const { return damaged_until_ != 0 && lease_.files().clock().Peek() < damaged_until_; }

void StoreFile::NoteDamage() const {
  constexpr Duration kFirstWait = std::chrono::minutes(1);
  constexpr int kMostDoublings = 10;
  if (damaged()) return;
  damaged_until_ = After(lease_.files().clock().Peek(), kFirstWait * (1 << std::min(times_damaged_++, kMostDoublings)));
}

void StoreFile::LoadTop() const {
  const std::lock_guard lock(top_mutex_);
  if (top_) return;

  Encoder footer;
  const uint64_t footer_offset = info_.size - std::min<uint64_t>(info_.size, kFooterSize);
  ReadBytes({footer_offset, kFooterSize}, 0, footer);
  Decoder in(footer.view());
  const auto offset = in.Fixed<uint64_t>();
  const auto version = in.Fixed<uint32_t>();
  if (in.rest() != kStoreFileMagic || offset > footer_offset || version != kFormatVersion) {
    NoteDamage();
    throw Error(Fault::kIo, "{} does not end as a store file of format version {} does", lease_.name(), kFormatVersion);
  }

  auto top = std::make_unique<Top>();
  top->bytes = Load({offset, footer_offset - offset});
  in = Decoder(top->bytes.view());
  top->dictionary.handle = BlockHandle::Decode(in);
  if (const size_t count = in.Count(); count != 0) {
    top->qualifiers.emplace(count - 1);
    for (std::string_view& qualifier : *top->qualifiers) qualifier = in.Bytes();
  }
  top->index = Index(in.rest());
  top->partitions = std::vector<Top::Part>(top->index.size());
  for (size_t number = 0; number < top->index.size(); ++number)
    top->partitions[number].handle = top->index.At(number).handle;
  top_ = std::move(top);
  top_loaded_.store(true, std::memory_order_release);
}

std::shared_ptr<const Partition> StoreFile::ReadPartition(size_t number) const {
  const Top::Part& part = top().partitions[number];
  return Cached<Partition>(lease_.files().cache(), part.slot, [&] {
    auto partition = std::make_shared<Partition>(Load(part.handle));
    part.address = reinterpret_cast<const char*>(partition.get());
    part.filter = partition->filter.data();
    part.filter_size = partition->filter.size();
    return partition;
  });
}

void StoreFile::PrefetchFilter(std::string_view row, uint64_t hash) const {
  if (!top_loaded_.load(std::memory_order_acquire)) return;
  const size_t number = top_->index.Find({row}, info_.base);
  if (number == top_->partitions.size()) return;
  const Top::Part& part = top_->partitions[number];
  // The counts of a shared object lie just before it.
  constexpr ptrdiff_t kCounts = 16;
  constexpr size_t kHotMembers = 192;
  Prefetch(part.address, kHotMembers, -kCounts);
  Prefetch(part.filter, 2 * kFilterLine, static_cast<ptrdiff_t>(FilterLineOf(part.filter_size, hash)));
}

std::shared_ptr<const Dictionary> StoreFile::ReadDictionary() const {
  const Top::Part& part = top().dictionary;
  if (part.handle.size == 0) return nullptr;
  return Cached<Dictionary>(lease_.files().cache(), part.slot,
                            [&] { return std::make_shared<Dictionary>(Load(part.handle).view()); });
}

void StoreFile::ReadBytes(const BlockHandle& handle, uint64_t ahead, Encoder& out) const {
  const uint64_t rest = info_.size - std::min(handle.offset, info_.size);
  const uint64_t size = std::min(std::min(handle.size, rest) + ahead, rest);
  out.Clear();
  try {
    lease_.files().disk().Read(lease_.name(), handle.offset, {out.Extend(size), size});
    return;
  } catch (const Error& error) {
    out.Clear();
    if (ahead == 0 && error.fault() == Fault::kIo) NoteDamage();
    if (ahead == 0) throw;
  }
  // The fault may lie in a block that is never needed.
  ReadBytes(handle, 0, out);
}

void StoreFile::Unwrap(std::string_view wrapped, uint64_t offset, const Dictionary* dictionary, Encoder& out) const {
  try {
    UnwrapBlock(wrapped, offset, dictionary ? &dictionary->decompressor : nullptr, out);
  } catch (const Error& error) {
    NoteDamage();
    throw Error(Fault::kIo, "{} is damaged at byte {}: {}", lease_.name(), offset, error.what())
        .WithRemedy("unmount and run 'cellfs check'");
  }
}

Encoder StoreFile::Load(const BlockHandle& handle) const {
  static thread_local Encoder wrapped;
  ReadBytes(handle, 0, wrapped);
  Encoder block;
  Unwrap(wrapped.view(), handle.offset, nullptr, block);
  return block;
}

void StoreFile::EachBlock(const RowRange& range, const std::function<void(const IndexedBlock&)>& visit) const {
  const Key first{range.start};
  for (size_t at = top().index.Find(first, info_.base); at < top().index.size(); ++at) {
    const auto partition = ReadPartition(at);
    for (size_t number = partition->index.Find(first, info_.base); number < partition->index.size(); ++number) {
      const IndexedBlock block = partition->index.At(number);
      visit(block);
      if (range.EndsBy(block.last_row)) return;
    }
  }
}

}  // namespace cellfs
