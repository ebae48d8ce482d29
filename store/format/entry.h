#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "store/format/coding.h"
#include "store/model/scan.h"

namespace cellfs {

// Within a row of one family, entries sort in this order.
enum class Slot : uint8_t { kFamilyTombstones, kDirectory, kCell };

constexpr Slot SlotOf(EntryType type) {
  if (type <= EntryType::kDeleteColumn) return Slot::kCell;
  return type <= EntryType::kDeleteFamilyVersion ? Slot::kFamilyTombstones : Slot::kDirectory;
}

// The place of an operation in history. Steps order those of one commit that touch the same column.
struct Sequence {
  Timestamp commit = kEndOfTime;
  uint64_t step = UINT64_MAX;

  auto operator<=>(const Sequence&) const = default;
};

// Sorts by row, slot and qualifier, then from the latest sequence down.
// Members that are left out give the first key there can be.
struct Key {
  std::string_view row;
  Slot slot = Slot::kFamilyTombstones;
  std::string_view qualifier;
  Sequence sequence;
};

// Sorts after every entry of its column.
inline constexpr Sequence kBeforeHistory{-1, 0};

// A row's first bytes as a number. Where two of these differ, they sort as their rows do.
inline uint64_t PrefixOf(std::string_view row) {
  if (row.size() >= sizeof(uint64_t)) return __builtin_bswap64(LoadFixed<uint64_t>(row.data()));
  uint64_t prefix = 0;
  for (size_t at = 0; at < row.size(); ++at) prefix |= uint64_t{static_cast<uint8_t>(row[at])} << (56 - (8 * at));
  return prefix;
}

// How many of the sorted prefixes are below `prefix`. A processor cannot guess the turns of a search, so this has no
// branch on them.
template <std::unsigned_integral T>
size_t CountBelow(std::span<const T> sorted, T prefix) {
  if (sorted.empty()) return 0;
  size_t first = 0;
  for (size_t count = sorted.size(); count > 1; count -= count / 2) {
    first += static_cast<size_t>(sorted[first + (count / 2) - 1] < prefix) * (count / 2);
  }
  return first + (sorted[first] < prefix ? 1 : 0);
}

// As ==, without a call for short keys.
[[gnu::always_inline]] inline bool SameBytes(std::string_view left, std::string_view right) {
  const size_t size = left.size();
  if (size != right.size()) return false;
  const auto same_ends = [&]<typename T>(T) {
    const size_t last = size - sizeof(T);
    return LoadFixed<T>(left.data()) == LoadFixed<T>(right.data()) &&
           LoadFixed<T>(left.data() + last) == LoadFixed<T>(right.data() + last);
  };
  if (size >= sizeof(uint64_t)) return size > 2 * sizeof(uint64_t) ? left == right : same_ends(uint64_t{});
  if (size >= sizeof(uint32_t)) return same_ends(uint32_t{});
  return size >= sizeof(uint16_t) ? same_ends(uint16_t{}) : size == 0 || left.front() == right.front();
}

// As string_view::compare. Most keys are short or differ early, and then this needs no call.
[[gnu::always_inline]] inline int CompareBytes(std::string_view left, std::string_view right) {
  const uint64_t left_prefix = PrefixOf(left);
  const uint64_t right_prefix = PrefixOf(right);
  if (left_prefix != right_prefix) return left_prefix < right_prefix ? -1 : 1;
  if (std::min(left.size(), right.size()) > sizeof(uint64_t)) return SameBytes(left, right) ? 0 : left.compare(right);
  return static_cast<int>(left.size() > right.size()) - static_cast<int>(left.size() < right.size());
}

inline int Compare(const Key& left, const Key& right) {
  if (const int order = CompareBytes(left.row, right.row)) return order;
  if (left.slot != right.slot) return left.slot < right.slot ? -1 : 1;
  if (const int order = CompareBytes(left.qualifier, right.qualifier)) return order;
  if (left.sequence == right.sequence) return 0;
  return left.sequence > right.sequence ? -1 : 1;
}

// Stands for commit + step in an entry that is written before its commit number is known.
inline constexpr Timestamp kAtCommit = -1;

// One put, tombstone or directory record, as logs, MemStores and store files hold it.
struct Entry : Key {
  EntryType type = EntryType::kPut;
  // Of a put: no version had a higher timestamp. Of a directory: it is empty, and exists by this record alone.
  bool marked = false;
  bool chunked = false;  // The value is an encoded list of extents and a tail.
  Timestamp timestamp = kAtCommit;
  Duration ttl{0};  // Zero for none.
  std::string_view attributes;
  std::string_view value;

  static Entry Of(EntryType type, std::string_view row, std::string_view qualifier = {}) {
    Entry entry{{row, SlotOf(type), qualifier, {0, 0}}};
    entry.type = type;
    return entry;
  }
};

// An entry but for its row and commit number:
//
//   flags | qualifier | step? | timestamp - commit? | ttl * 2 + chunked? | attributes? | value
//
// The low three bits of the flags are the type.
namespace body {

inline constexpr uint8_t kTypeBits = 0x07;
inline constexpr uint8_t kMarked = 0x08;
inline constexpr uint8_t kHasStep = 0x10;
inline constexpr uint8_t kHasTimestamp = 0x20;
inline constexpr uint8_t kHasTtlOrChunks = 0x40;
inline constexpr uint8_t kHasAttributes = 0x80;

constexpr Timestamp UsualTimestamp(EntryType type, Sequence sequence) {
  if (type == EntryType::kDeleteColumn || type == EntryType::kDeleteFamily) return kEndOfTime;
  return WrappingAdd(sequence.commit, static_cast<int64_t>(sequence.step));
}

}  // namespace body

void EncodeBody(const Entry& entry, Encoder& out);

// An entry that was encoded before its commit has `stored_commit` 0, and learns its commit number from `base`.
[[gnu::always_inline]] inline void DecodeBody(Decoder& in, Timestamp stored_commit, Timestamp base, Entry& entry) {
  const uint8_t flags = in.Byte();
  entry.type = static_cast<EntryType>(flags & body::kTypeBits);
  if (entry.type > EntryType::kDeleteDirectory) Decoder::Fail();
  entry.slot = SlotOf(entry.type);
  entry.marked = (flags & body::kMarked) != 0;
  entry.qualifier = in.Bytes();
  entry.sequence = {WrappingAdd(stored_commit, base), (flags & body::kHasStep) != 0 ? in.Varint() : 0};
  entry.timestamp = (flags & body::kHasTimestamp) != 0 ? WrappingAdd(stored_commit, in.Signed())
                                                       : body::UsualTimestamp(entry.type, entry.sequence);
  const uint64_t ttl_and_chunked = (flags & body::kHasTtlOrChunks) != 0 ? in.Varint() : 0;
  entry.ttl = Duration(ttl_and_chunked >> 1);
  entry.chunked = (ttl_and_chunked & 1) != 0;
  entry.attributes = (flags & body::kHasAttributes) != 0 ? in.Bytes() : std::string_view();
  entry.value = in.Bytes();
}

// The usual attributes are no bytes at all.
std::string EncodeAttributes(const Attributes& attributes);
Attributes DecodeAttributes(std::string_view bytes);

// Walks entries in key order.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // Null at the end and before the first Seek. Valid until the cursor moves.
  [[nodiscard]] const Entry* entry() const { return entry_; }

  // To the first entry at or after `key`, which must not point into this cursor's entry.
  virtual void Seek(const Key& key) = 0;
  virtual void Next() = 0;
  // As Seek, from an entry that is before `key` and mostly near it.
  virtual void SkipTo(const Key& key) { Seek(key); }
  // The last row before `row`, or the last of all. Only Seek may follow.
  virtual std::optional<std::string> RowBefore(std::optional<std::string_view> row) = 0;

 protected:
  const Entry* entry_ = nullptr;
};

}  // namespace cellfs
