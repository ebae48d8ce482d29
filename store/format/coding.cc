#include "store/format/coding.h"

#define XXH_INLINE_ALL
#include <sys/mman.h>
#include <xxhash.h>

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {

uint64_t Checksum(std::string_view bytes, uint64_t seed) {
  // Mixed in afterwards: XXH3 is slow to take a seed for long input.
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  return XXH3_64bits(bytes.data(), bytes.size()) ^ (seed * kOddMultiplier);
}

void CheckFormatVersion(uint32_t version, std::string_view file) {
  if (version != kFormatVersion) {
    throw Error(Fault::kNotSupported, "{} has format version {}, and this cellfs reads version {}", file, version,
                kFormatVersion)
        .WithRemedy("use a newer cellfs");
  }
}

RawBytes AllocateBytes(size_t size) {
  const bool huge = size % kHugePage == 0;
  RawBytes bytes(static_cast<char*>(huge ? std::aligned_alloc(kHugePage, size) : std::malloc(size)));
  if (!bytes) throw std::bad_alloc();
  if (huge) madvise(bytes.get(), size, MADV_HUGEPAGE);
  return bytes;
}

void Encoder::Grow(size_t count) {
  constexpr size_t kSmallest = 256;
  capacity_ = std::max({kSmallest, capacity_ * 2, size_ + count});
  RawBytes larger = AllocateBytes(capacity_);
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
}

void Decoder::Fail() { throw Error(Fault::kIo, "stored data is malformed"); }

uint64_t Decoder::LongVarint(uint8_t first) {
  uint64_t value = first & 0x7f;
  for (int shift = 7; shift < 64; shift += 7) {
    const uint8_t byte = Byte();
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  Fail();
}

}  // namespace cellfs
