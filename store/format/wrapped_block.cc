#include "store/format/wrapped_block.h"

#include <zstd.h>

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr int kZstdLevel = 1;
constexpr uint64_t kLargestBlock = 1 << 30;

// Appends the frame, unless it saves too little to be worth decoding.
bool Compress(std::string_view block, Encoder& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kContext(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const size_t begin = out.size();
  const size_t room = ZSTD_compressBound(block.size());
  const size_t size = ZSTD_compressCCtx(kContext.get(), out.Extend(room), room, block.data(), block.size(), kZstdLevel);
  const bool worthwhile = ZSTD_isError(size) == 0 && size < block.size() - (block.size() / 16);
  out.Truncate(worthwhile ? begin + size : begin);
  return worthwhile;
}

}  // namespace

void WrapBlock(std::string_view block, Compression compression, uint64_t offset, Encoder& out) {
  const size_t begin = out.size();
  if (compression == Compression::kNone || !Compress(block, out)) {
    compression = Compression::kNone;
    out.Raw(block);
  }
  out.Byte(static_cast<uint8_t>(compression));
  out.Fixed(Checksum(out.view().substr(begin), offset));
}

std::shared_ptr<const Block> Block::Unwrap(std::string_view wrapped, uint64_t offset) {
  if (wrapped.size() <= sizeof(uint64_t)) Decoder::Fail();
  std::string_view bytes = wrapped.substr(0, wrapped.size() - sizeof(uint64_t));
  if (Checksum(bytes, offset) != LoadFixed<uint64_t>(bytes.data() + bytes.size())) {
    throw Error(Fault::kIo, "its checksum fails");
  }
  const auto compression = static_cast<Compression>(bytes.back());
  bytes.remove_suffix(1);
  if (compression == Compression::kNone) {
    auto block = std::make_shared<Block>(bytes.size());
    std::ranges::copy(bytes, block->data_.get());
    return block;
  }
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kContext(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const uint64_t size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (compression != Compression::kZstd || size > kLargestBlock) Decoder::Fail();
  auto block = std::make_shared<Block>(size);
  if (ZSTD_decompressDCtx(kContext.get(), block->data_.get(), size, bytes.data(), bytes.size()) != size) {
    Decoder::Fail();
  }
  return block;
}

}  // namespace cellfs
