#pragma once

#include <cstdint>
#include <string_view>

#include "store/format/coding.h"
#include "store/model/schema.h"

namespace cellfs {

// How a store file wraps each of its blocks:
//
//   bytes, as they are or as one zstd frame | u8 compression | u64 checksum of both, seeded with the offset
void WrapBlock(std::string_view block, Compression compression, uint64_t offset, Encoder& out);

// The bytes of a block that has been read.
class Block {
 public:
  // Throws kIo if the checksum fails.
  static std::shared_ptr<const Block> Unwrap(std::string_view wrapped, uint64_t offset);

  explicit Block(size_t size) : data_(std::make_unique_for_overwrite<char[]>(size)), size_(size) {}  // NOLINT

  [[nodiscard]] std::string_view bytes() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<char[]> data_;  // NOLINT(modernize-avoid-c-arrays): left uninitialised
  size_t size_;
};

// Where a wrapped block lies in its file.
struct BlockHandle {
  uint64_t offset = 0;
  uint64_t size = 0;

  void Encode(Encoder& out) const {
    out.Varint(offset);
    out.Varint(size);
  }
  static BlockHandle Decode(std::string_view bytes) {
    Decoder in(bytes);
    return {in.Varint(), in.Varint()};
  }
};

}  // namespace cellfs
