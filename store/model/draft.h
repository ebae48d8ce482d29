#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "store/model/value.h"

namespace cellfs {

// Stores bytes as a new chunk.
using ChunkWriter = std::function<Extent(std::string_view bytes)>;

// A value that is being edited. It holds little in memory: what grows past that goes out as chunks.
class Draft {
 public:
  explicit Draft(ChunkWriter write_chunk, ValueView base = {});

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] size_t Read(uint64_t offset, std::span<char> out) const;

  void Write(uint64_t offset, std::string_view bytes);
  void Append(std::string_view bytes) { Write(size_, bytes); }
  void Resize(uint64_t size);

  // The bytes from `offset` on, as a value that can be put.
  [[nodiscard]] Value Finish(uint64_t offset = 0);

 private:
  using Piece = std::variant<std::string, Extent>;
  using Pieces = std::map<uint64_t, Piece>;

  // Makes a piece begin at `offset`, and returns it.
  Pieces::iterator Cut(uint64_t offset);
  void Erase(Pieces::iterator first, Pieces::iterator last);
  void Spill();

  ChunkWriter write_chunk_;
  Pieces pieces_;  // By offset, without gaps.
  uint64_t size_ = 0;
  size_t buffered_ = 0;
};

// `head` followed by `rest`, at a cost that follows the size of `rest`.
Value Concatenate(Value head, ValueView rest, const ChunkWriter& write_chunk);

// Copies the bytes of `value` into new chunks.
std::vector<Extent> CopyToChunks(ValueView value, const ChunkWriter& write_chunk);

}  // namespace cellfs
