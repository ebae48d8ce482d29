#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cellfs {

inline constexpr uint64_t kMaxValueSize = uint64_t{4} << 30;
// Larger values are kept in chunks, outside the sorted files.
inline constexpr size_t kMaxInlineSize = 64 << 10;

// Where a chunk lies in its source, and how many bytes of a value it holds.
struct Chunk {
  uint64_t position = 0;
  uint64_t size = 0;

  bool operator==(const Chunk&) const = default;
};

// Holds chunks, and keeps them readable for as long as it lives.
class ChunkSource {
 public:
  virtual ~ChunkSource() = default;
  virtual void Read(const Chunk& chunk, uint64_t offset, std::span<char> out) const = 0;
};

// `size` bytes of a chunk, from `skip` on. Without a source it is a hole, which reads as zeros.
struct Extent {
  std::shared_ptr<const ChunkSource> source;
  Chunk chunk;
  uint64_t skip = 0;
  uint64_t size = 0;

  void Read(uint64_t offset, std::span<char> out) const;
};

// A value's bytes are its extents in order, then its tail. A small value is all tail.
struct ValueView {
  std::span<const Extent> extents;
  std::string_view tail;

  [[nodiscard]] uint64_t size() const;
  // Returns the bytes read, which are fewer than asked only at the value's end.
  [[nodiscard]] size_t Read(uint64_t offset, std::span<char> out) const;
  [[nodiscard]] std::string ReadAll() const;
};

struct Value {
  std::vector<Extent> extents;
  std::string tail;

  static Value Of(std::string bytes) { return {.tail = std::move(bytes)}; }
  static Value Copy(ValueView view) { return {{view.extents.begin(), view.extents.end()}, std::string(view.tail)}; }

  [[nodiscard]] ValueView view() const { return {extents, tail}; }
  [[nodiscard]] uint64_t size() const { return view().size(); }
};

// Up to `size` bytes of `value` from `offset` on, without reading any chunk.
Value Slice(ValueView value, uint64_t offset, uint64_t size);

// Throws unless a value may have this size.
void CheckValueSize(uint64_t size);

}  // namespace cellfs
