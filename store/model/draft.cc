#include "store/model/draft.h"

#include <algorithm>
#include <bit>
#include <optional>

namespace cellfs {
namespace {

constexpr size_t kChunkSize = 1 << 20;
// A write this large skips the buffer.
constexpr size_t kDirectWriteSize = 128 << 10;
// Every version that an append makes repeats the tail and the list of extents, so both stay short.
constexpr size_t kMaxAppendedTail = 1 << 10;
constexpr size_t kExtentsPerMerge = 8;
constexpr uint64_t kLargestMergedExtent = 4 << 20;

// Extents within a factor of eight of each other share a class.
int SizeClass(const Extent& extent) { return static_cast<int>(std::bit_width(extent.size)) / 3; }

// Like carrying in a counter: each byte is copied once per class, and few extents of each class remain.
void MergeSmallExtents(std::vector<Extent>& extents, const ChunkWriter& write_chunk) {
  while (extents.size() >= kExtentsPerMerge) {
    const auto last = std::span<const Extent>(extents).last(kExtentsPerMerge);
    const int newest_class = SizeClass(last.back());
    if (last.back().size > kLargestMergedExtent ||
        std::ranges::any_of(last, [&](const Extent& extent) { return SizeClass(extent) > newest_class; })) {
      return;
    }
    Extent merged = write_chunk(ValueView{.extents = last}.ReadAll());
    extents.resize(extents.size() - kExtentsPerMerge);
    extents.push_back(std::move(merged));
  }
}

// Scattered writes leave more extents than a version should list.
bool IsFragmented(const Value& value) {
  constexpr size_t kAlwaysFine = 1024;
  constexpr uint64_t kSmallestFineAverage = 32 << 10;
  return value.extents.size() > kAlwaysFine + (value.size() / kSmallestFineAverage);
}

}  // namespace

Draft::Draft(ChunkWriter write_chunk, ValueView base) : write_chunk_(std::move(write_chunk)) {
  for (const Extent& extent : base.extents) {
    pieces_.emplace_hint(pieces_.end(), size_, extent);
    size_ += extent.size;
  }
  if (!base.tail.empty()) pieces_.emplace_hint(pieces_.end(), size_, std::string(base.tail));
  buffered_ = base.tail.size();
  size_ += base.tail.size();
}

size_t Draft::Read(uint64_t offset, std::span<char> out) const {
  if (offset >= size_) return 0;
  size_t done = 0;
  for (auto at = std::prev(pieces_.upper_bound(offset)); at != pieces_.end() && done < out.size(); ++at) {
    const auto* extent = std::get_if<Extent>(&at->second);
    const ValueView piece = extent ? ValueView{.extents = {extent, 1}} : ValueView{.tail = std::get<0>(at->second)};
    done += piece.Read(offset + done - at->first, out.subspan(done));
  }
  return done;
}

void Draft::Write(uint64_t offset, std::string_view bytes) {
  if (bytes.empty()) return;
  CheckValueSize(offset + bytes.size());
  if (buffered_ >= kChunkSize) Spill();
  std::optional<Extent> stored;
  if (bytes.size() >= kDirectWriteSize) stored = write_chunk_(bytes);

  if (offset > size_) Resize(offset);
  const auto first = Cut(offset);
  const auto next = Cut(offset + bytes.size());
  Erase(first, next);
  size_ = std::max(size_, offset + bytes.size());
  if (stored) {
    pieces_.emplace_hint(next, offset, std::move(*stored));
    return;
  }
  buffered_ += bytes.size();
  if (auto* before = next == pieces_.begin() ? nullptr : std::get_if<std::string>(&std::prev(next)->second)) {
    before->append(bytes);
  } else {
    pieces_.emplace_hint(next, offset, std::string(bytes));
  }
}

void Draft::Resize(uint64_t size) {
  CheckValueSize(size);
  if (size > size_) {
    pieces_.emplace_hint(pieces_.end(), size_, Extent{.size = size - size_});
  } else {
    Erase(Cut(size), pieces_.end());
  }
  size_ = size;
}

Value Draft::Finish(uint64_t offset) {
  Value value;
  if (size_ - offset <= kMaxInlineSize) {
    value.tail.resize(size_ - offset);
    value.tail.resize(Read(offset, value.tail));
    return value;
  }
  Spill();
  for (auto at = Cut(offset); at != pieces_.end(); ++at) value.extents.push_back(std::get<Extent>(at->second));
  if (offset == 0 && IsFragmented(value)) {
    value.extents = CopyToChunks(value.view(), write_chunk_);
    *this = Draft(write_chunk_, value.view());
  }
  return value;
}

Draft::Pieces::iterator Draft::Cut(uint64_t offset) {
  if (offset >= size_) return pieces_.end();
  const auto at = std::prev(pieces_.upper_bound(offset));
  const uint64_t kept = offset - at->first;
  if (kept == 0) return at;
  if (auto* bytes = std::get_if<std::string>(&at->second)) {
    const auto rest = pieces_.emplace_hint(std::next(at), offset, bytes->substr(kept));
    bytes->resize(kept);
    // Otherwise each of many cuts through one buffer would keep room for all that followed it.
    bytes->shrink_to_fit();
    return rest;
  }
  auto& extent = std::get<Extent>(at->second);
  Extent rest{extent.source, extent.chunk, extent.skip + kept, extent.size - kept};
  extent.size = kept;
  return pieces_.emplace_hint(std::next(at), offset, std::move(rest));
}

void Draft::Erase(Pieces::iterator first, Pieces::iterator last) {
  while (first != last) {
    if (const auto* bytes = std::get_if<std::string>(&first->second)) buffered_ -= bytes->size();
    first = pieces_.erase(first);
  }
}

void Draft::Spill() {
  // From the end, where a file that is written in order has all of its buffers.
  for (auto at = pieces_.rbegin(); buffered_ > 0; ++at) {
    if (const auto* bytes = std::get_if<std::string>(&at->second)) {
      const size_t size = bytes->size();
      at->second = write_chunk_(*bytes);
      buffered_ -= size;
    }
  }
}

Value Concatenate(Value head, ValueView rest, const ChunkWriter& write_chunk) {
  CheckValueSize(head.size() + rest.size());
  const auto store_tail = [&] {
    head.extents.push_back(write_chunk(head.tail));
    head.tail.clear();
    MergeSmallExtents(head.extents, write_chunk);
  };
  if (!rest.extents.empty()) {
    if (!head.tail.empty()) store_tail();
    head.extents.insert(head.extents.end(), rest.extents.begin(), rest.extents.end());
  }
  head.tail += rest.tail;
  if (head.tail.size() > kMaxAppendedTail) store_tail();
  return head;
}

std::vector<Extent> CopyToChunks(ValueView value, const ChunkWriter& write_chunk) {
  std::vector<Extent> extents;
  std::string buffer;
  const auto store = [&] {
    if (!buffer.empty()) extents.push_back(write_chunk(buffer));
    buffer.clear();
  };
  const auto copy = [&](ValueView piece) {
    for (uint64_t offset = 0, size = piece.size(); offset < size;) {
      const size_t filled = buffer.size();
      buffer.resize(filled + std::min<uint64_t>(kChunkSize - filled, size - offset));
      offset += piece.Read(offset, std::span(buffer).subspan(filled));
      if (buffer.size() == kChunkSize) store();
    }
  };
  for (const Extent& extent : value.extents) {
    if (extent.source || extent.size < kMaxInlineSize) {
      copy({.extents = {&extent, 1}});
    } else {
      store();
      extents.push_back(extent);
    }
  }
  copy({.tail = value.tail});
  store();
  return extents;
}

}  // namespace cellfs
