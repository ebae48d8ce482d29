#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cellfs {

// A set of bytes, for the loops that look at every byte of a name or value.
class ByteSet {
 public:
  constexpr explicit ByteSet(std::string_view members) {
    for (const char byte : members) members_[static_cast<uint8_t>(byte)] = 1;
  }
  // With every byte that is not printable ASCII.
  [[nodiscard]] constexpr ByteSet AndUnprintable() const {
    ByteSet wider = *this;
    for (size_t byte = 0; byte < members_.size(); ++byte) {
      if (byte < ' ' || byte > '~') wider.members_[byte] = 1;
    }
    return wider;
  }

  [[nodiscard]] constexpr bool Has(char byte) const { return members_[static_cast<uint8_t>(byte)] != 0; }
  [[nodiscard]] constexpr bool AnyIn(std::string_view bytes) const {
    uint8_t found = 0;
#pragma GCC unroll 4
    for (const char byte : bytes) found |= members_[static_cast<uint8_t>(byte)];
    return found != 0;
  }

 private:
  std::array<uint8_t, 256> members_{};
};

constexpr bool IsControl(char byte) { return static_cast<uint8_t>(byte) < ' ' || byte == '\x7f'; }
constexpr bool IsDigit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool IsUtf8Continuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

bool IsUtf8(std::string_view bytes);
// UTF-8 without a control byte.
bool IsPrintable(std::string_view bytes);
// How many of the first bytes are printable.
size_t PrintableSize(std::string_view bytes);

// Of exactly two hexadecimal digits.
std::optional<char> ParseHexByte(std::string_view digits);

void AppendBase64(std::string& out, std::string_view bytes);
// Takes only the standard alphabet, with padding.
std::optional<std::string> DecodeBase64(std::string_view text);

}  // namespace cellfs
