#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace cellfs {

static_assert(std::endian::native == std::endian::little, "fixed-width numbers are stored as they lie in memory");

// Every file of a store carries this number. A store of any other is refused.
inline constexpr uint32_t kFormatVersion = 1;

uint64_t Checksum(std::string_view bytes, uint64_t seed);
// Throws unless this build reads that version.
void CheckFormatVersion(uint32_t version, std::string_view file);

template <std::unsigned_integral T>
T LoadFixed(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

struct FreeBytes {
  void operator()(char* bytes) const { std::free(bytes); }
};
using RawBytes = std::unique_ptr<char, FreeBytes>;

inline constexpr size_t kHugePage = 2 << 20;
// Not initialised. A multiple of kHugePage gets huge pages, which spare page faults and misses in the TLB.
RawBytes AllocateBytes(size_t size);

// Starts to fetch memory that is about to be used, so that its misses in the processor's cache overlap.
// The range begins at `offset` from `begin`, and need not be valid.
inline void Prefetch(const char* begin, size_t size, ptrdiff_t offset = 0) {
  constexpr size_t kLine = 64;
  const auto address = reinterpret_cast<uintptr_t>(begin) + static_cast<uintptr_t>(offset);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved past its object
  for (size_t at = 0; at < size; at += kLine) __builtin_prefetch(reinterpret_cast<const char*>(address + at));
}

// A growing buffer. Varints hold seven bits a byte, lowest first; signed ones are zigzag-coded.
class Encoder {
 public:
  void Byte(uint8_t value) { *Extend(1) = static_cast<char>(value); }

  template <std::unsigned_integral T>
  void Fixed(T value) {
    std::memcpy(Extend(sizeof value), &value, sizeof value);
  }

  void Varint(uint64_t value) {
    constexpr size_t kLongest = 10;
    char* out = Extend(kLongest);
    for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
    *out++ = static_cast<char>(value);
    size_ = out - data_.get();
  }

  void Signed(int64_t value) { Varint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63)); }

  void Raw(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(Extend(bytes.size()), bytes.data(), bytes.size());
  }

  void Bytes(std::string_view bytes) {
    Varint(bytes.size());
    Raw(bytes);
  }

  // Adds `count` bytes for the caller to fill.
  char* Extend(size_t count) {
    Reserve(count);
    size_ += count;
    return data_.get() + size_ - count;
  }

  void Reserve(size_t count) {
    if (capacity_ - size_ < count) Grow(count);
  }

  void Truncate(size_t size) { size_ = size; }
  void Clear() { size_ = 0; }

  [[nodiscard]] char* data() { return data_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

 private:
  void Grow(size_t count);

  RawBytes data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Reads what Encoder wrote. Throws kIo on anything else.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes = {}) : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  uint8_t Byte() {
    if (at_ == end_) Fail();
    return static_cast<uint8_t>(*at_++);
  }

  template <std::unsigned_integral T>
  T Fixed() {
    return LoadFixed<T>(Raw(sizeof(T)).data());
  }

  uint64_t Varint() {
    const uint8_t first = Byte();
    return first < 0x80 ? first : LongVarint(first);
  }

  int64_t Signed() {
    const uint64_t value = Varint();
    return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
  }

  std::string_view Raw(uint64_t count) {
    if (count > static_cast<uint64_t>(end_ - at_)) Fail();
    at_ += count;
    return {at_ - count, count};
  }

  std::string_view Bytes() { return Raw(Varint()); }

  // The number of items that follow, each of a byte or more.
  size_t Count() {
    const uint64_t count = Varint();
    if (count > rest().size()) Fail();
    return count;
  }

  [[nodiscard]] bool done() const { return at_ == end_; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }

  [[noreturn]] static void Fail();

 private:
  uint64_t LongVarint(uint8_t first);

  const char* at_;
  const char* end_;
};

// Sums and differences of stored numbers wrap, so that damaged input is merely wrong, also when it is written again.
constexpr int64_t WrappingAdd(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) + static_cast<uint64_t>(right));
}

constexpr int64_t WrappingSubtract(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) - static_cast<uint64_t>(right));
}

}  // namespace cellfs
