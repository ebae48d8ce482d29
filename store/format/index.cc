#include "store/format/index.h"

#include <algorithm>

namespace cellfs {

Index::Index(std::string_view block) {
  entries_.Reset(block, 0);
  // Every entry is a restart.
  const size_t count = entries_.restarts();
  const std::string_view first = entries_.RowAt(0);
  shared_ = {first.begin(), std::ranges::mismatch(first, entries_.RowAt(count - 1)).in1};
  prefixes_.reserve(count);
  for (size_t child = 0; child < count; ++child) {
    const std::string_view row = entries_.RowAt(child);
    if (!row.starts_with(shared_)) Decoder::Fail();
    prefixes_.push_back(ShortPrefixOf(row));
  }
}

size_t Index::Find(const Key& key, Timestamp base) const {
  if (!key.row.starts_with(shared_)) return key.row < shared_ ? 0 : size();
  const uint32_t prefix = ShortPrefixOf(key.row);
  const size_t first = CountBelow(std::span(prefixes_), prefix);
  if (first == size() || prefixes_[first] != prefix) return first;

  const size_t last = std::ranges::upper_bound(prefixes_, prefix) - prefixes_.begin();
  BlockReader reader = entries_;
  reader.SetBase(base);
  const auto is_before = [&](const uint32_t& tied) {
    reader.StartAt(&tied - prefixes_.data());
    return Compare(reader.entry(), key) < 0;
  };
  return std::partition_point(&prefixes_[first], prefixes_.data() + last, is_before) - prefixes_.data();
}

IndexedBlock Index::At(size_t child) const {
  BlockReader reader = entries_;
  reader.StartAt(child);
  return {BlockHandle::Decode(reader.entry().value), reader.entry().row, reader.entry().marked};
}

}  // namespace cellfs
