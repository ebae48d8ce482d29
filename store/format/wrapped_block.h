#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "store/format/coding.h"
#include "store/model/schema.h"

struct ZSTD_CDict_s;
struct ZSTD_DDict_s;

namespace cellfs {

// How a store file wraps each of its blocks:
//
//   bytes | u8 wrapping | u32 checksum of both, seeded with the offset
enum class Wrapping : uint8_t {
  kPlain,
  kZstd,              // One frame, without zstd's magic number.
  kZstdByDictionary,  // The same, with the file's dictionary.
};

// A dictionary lets blocks be small, and so quick to read, and still compress well.
class BlockCompressor {
 public:
  // Null if the samples make none. They lie one after another, and have these sizes.
  static std::unique_ptr<BlockCompressor> Train(std::string_view samples, const std::vector<size_t>& sizes);

  explicit BlockCompressor(std::string dictionary);

  [[nodiscard]] std::string_view dictionary() const { return dictionary_; }
  [[nodiscard]] const ZSTD_CDict_s* digested() const { return digested_.get(); }

 private:
  std::string dictionary_;
  std::shared_ptr<ZSTD_CDict_s> digested_;
};

// Appends the block, wrapped but for its checksum.
void PackBlock(std::string_view block, Compression compression, const BlockCompressor* compressor, Encoder& out);
// Appends the checksum of what `out` has from `begin` on.
void SealBlock(size_t begin, uint64_t offset, Encoder& out);

// The other side of a BlockCompressor.
class BlockDecompressor {
 public:
  explicit BlockDecompressor(std::string_view dictionary);

  [[nodiscard]] const ZSTD_DDict_s* digested() const { return digested_.get(); }
  [[nodiscard]] size_t memory() const;

 private:
  std::shared_ptr<ZSTD_DDict_s> digested_;
};

// Replaces the bytes of `out`. Throws kIo if the checksum fails. `decompressor` is the file's, if it has one.
void UnwrapBlock(std::string_view wrapped, uint64_t offset, const BlockDecompressor* decompressor, Encoder& out);

// Where a wrapped block lies in its file.
struct BlockHandle {
  uint64_t offset = 0;
  uint64_t size = 0;

  void Encode(Encoder& out) const {
    out.Varint(offset);
    out.Varint(size);
  }
  static BlockHandle Decode(Decoder& in) { return {in.Varint(), in.Varint()}; }
  static BlockHandle Decode(std::string_view bytes) {
    Decoder in(bytes);
    return Decode(in);
  }
};

}  // namespace cellfs
