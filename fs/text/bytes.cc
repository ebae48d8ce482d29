#include "fs/text/bytes.h"

#include <openssl/evp.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace cellfs {

bool IsUtf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

bool IsPrintable(std::string_view bytes) {
  static constexpr ByteSet kUnusual = ByteSet("").AndUnprintable();
  return !kUnusual.AnyIn(bytes) || (std::ranges::none_of(bytes, IsControl) && IsUtf8(bytes));
}

size_t PrintableSize(std::string_view bytes) {
  size_t size = 0;
  while (size < bytes.size() && !IsControl(bytes[size])) {
    // The leading ones of a character's first byte count its bytes.
    const auto length = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(bytes[size])));
    if (length > 0 && !IsUtf8(bytes.substr(size, length))) break;
    size += std::max<size_t>(length, 1);
  }
  return size;
}

std::optional<char> ParseHexByte(std::string_view digits) {
  uint8_t byte = 0;
  if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
    return std::nullopt;
  return static_cast<char>(byte);
}

void AppendBase64(std::string& out, std::string_view bytes) {
  const size_t start = out.size();
  // OpenSSL also writes a NUL, over the string's own.
  out.resize(start + ((bytes.size() + 2) / 3 * 4));
  EVP_EncodeBlock(reinterpret_cast<uint8_t*>(out.data() + start), reinterpret_cast<const uint8_t*>(bytes.data()),
                  static_cast<int>(bytes.size()));
}

std::optional<std::string> DecodeBase64(std::string_view text) {
  if (text.size() % 4 != 0) return std::nullopt;
  std::string bytes(text.size() / 4 * 3, '\0');
  EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes.data()), reinterpret_cast<const uint8_t*>(text.data()),
                  static_cast<int>(text.size()));
  bytes.resize(bytes.size() - (text.ends_with('=') ? 1 : 0) - (text.ends_with("==") ? 1 : 0));
  // OpenSSL lets stray padding and spaces pass.
  std::string again;
  AppendBase64(again, bytes);
  if (again != text) return std::nullopt;
  return bytes;
}

}  // namespace cellfs
