#include "store/format/wrapped_block.h"

#include <zdict.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr int kZstdLevel = 1;
constexpr uint64_t kLargestBlock = 1 << 30;
constexpr uint32_t kZstdMagic = ZSTD_MAGICNUMBER;

// Appends the frame, unless it saves too little to be worth decoding.
bool Compress(std::string_view block, const BlockCompressor* compressor, Encoder& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  thread_local Encoder frame;
  const size_t room = ZSTD_compressBound(block.size());
  frame.Clear();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kZstdLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_dictIDFlag, 0);
  ZSTD_CCtx_refCDict(context.get(), compressor ? compressor->digested() : nullptr);
  const size_t size = ZSTD_compress2(context.get(), frame.Extend(room), room, block.data(), block.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  if (size >= block.size() - (block.size() / 16)) return false;
  out.Raw(frame.view().substr(sizeof kZstdMagic, size - sizeof kZstdMagic));
  return true;
}

void Decompress(std::string_view bytes, const ZSTD_DDict* dictionary, Encoder& out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  thread_local Encoder frame;
  frame.Clear();
  frame.Fixed(kZstdMagic);
  frame.Raw(bytes);
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargestBlock || ZSTD_decompress_usingDDict(context.get(), out.Extend(size), size, frame.data(),
                                                         frame.size(), dictionary) != size) {
    Decoder::Fail();
  }
}

}  // namespace

std::unique_ptr<BlockCompressor> BlockCompressor::Train(std::string_view samples, const std::vector<size_t>& sizes) {
  // Evenly spread pieces do about as well as zstd's own search for content, which takes far longer.
  constexpr size_t kPieces = 16;
  constexpr size_t kPieceSize = 1 << 10;
  constexpr size_t kRoomForTables = 1 << 10;
  std::string content;
  for (size_t piece = 0; piece < kPieces; ++piece)
    content += samples.substr(samples.size() / kPieces * piece, kPieceSize);
  std::string dictionary(content.size() + kRoomForTables, '\0');
  const size_t size =
      ZDICT_finalizeDictionary(dictionary.data(), dictionary.size(), content.data(), content.size(), samples.data(),
                               sizes.data(), static_cast<unsigned>(sizes.size()), {.compressionLevel = kZstdLevel});
  if (ZDICT_isError(size) != 0) return nullptr;
  dictionary.resize(size);
  return std::make_unique<BlockCompressor>(std::move(dictionary));
}

BlockCompressor::BlockCompressor(std::string dictionary)
    : dictionary_(std::move(dictionary)),
      digested_(ZSTD_createCDict(dictionary_.data(), dictionary_.size(), kZstdLevel), ZSTD_freeCDict) {}

void PackBlock(std::string_view block, Compression compression, const BlockCompressor* compressor, Encoder& out) {
  Wrapping wrapping = compressor ? Wrapping::kZstdByDictionary : Wrapping::kZstd;
  if (compression == Compression::kNone || !Compress(block, compressor, out)) {
    wrapping = Wrapping::kPlain;
    out.Raw(block);
  }
  out.Byte(static_cast<uint8_t>(wrapping));
}

void SealBlock(size_t begin, uint64_t offset, Encoder& out) {
  out.Fixed(static_cast<uint32_t>(Checksum(out.view().substr(begin), offset)));
}

BlockDecompressor::BlockDecompressor(std::string_view dictionary)
    : digested_(ZSTD_createDDict(dictionary.data(), dictionary.size()), ZSTD_freeDDict) {
  if (!digested_) Decoder::Fail();
}

size_t BlockDecompressor::memory() const { return ZSTD_sizeof_DDict(digested_.get()); }

void UnwrapBlock(std::string_view wrapped, uint64_t offset, const BlockDecompressor* decompressor, Encoder& out) {
  if (wrapped.size() <= sizeof(uint32_t)) Decoder::Fail();
  std::string_view bytes = wrapped.substr(0, wrapped.size() - sizeof(uint32_t));
  if (static_cast<uint32_t>(Checksum(bytes, offset)) != LoadFixed<uint32_t>(bytes.data() + bytes.size())) {
    throw Error(Fault::kIo, "its checksum fails");
  }
  const auto wrapping = static_cast<Wrapping>(bytes.back());
  bytes.remove_suffix(1);
  out.Clear();
  if (wrapping == Wrapping::kPlain) {
    out.Raw(bytes);
  } else if (wrapping == Wrapping::kZstd) {
    Decompress(bytes, nullptr, out);
  } else if (wrapping == Wrapping::kZstdByDictionary && decompressor) {
    Decompress(bytes, decompressor->digested(), out);
  } else {
    Decoder::Fail();
  }
}

}  // namespace cellfs
