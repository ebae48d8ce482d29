#include "cli/name_command.h"

#include <fmt/core.h>

#include "fs/text/bytes.h"
#include "fs/text/names.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

char HexByte(std::string_view digits) {
  const auto byte = ParseHexByte(digits);
  if (!byte) throw Error(Fault::kInvalid, "{} is not two hexadecimal digits", Quoted(digits));
  return *byte;
}

std::string ReadKey(const NameRequest& request) {
  std::string key;
  for (std::string_view rest = request.text; !rest.empty();) {
    if (request.shell && rest.starts_with("\\x")) {
      rest.remove_prefix(2);
    } else if (!request.hex) {
      key += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    key += HexByte(rest.substr(0, 2));
    rest.remove_prefix(2);
  }
  return key;
}

std::string WriteKey(const NameRequest& request, std::string_view key) {
  static constexpr ByteSet kEscapedByShell = ByteSet("\\").AndUnprintable();
  std::string text;
  for (const char byte : key) {
    if (request.hex) {
      text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
    } else if (request.shell && kEscapedByShell.Has(byte)) {
      text += fmt::format("\\x{:02X}", static_cast<uint8_t>(byte));
    } else {
      text += byte;
    }
  }
  return text;
}

}  // namespace

std::string RunName(const NameRequest& request) {
  // Only a qualifier can be empty.

  const KeyKind kind = request.qualifier || request.text.empty() ? KeyKind::kQualifier : KeyKind::kRow;
  if (!request.decode) {
    const std::string key = ReadKey(request);
    CheckQualifier(key);
    return NameOfKey(key, kind);
  }
  const auto key = KeyOfName(request.text, kind);
  if (const auto* whole = std::get_if<std::string>(&key)) return WriteKey(request, *whole);
  throw Error(Fault::kInvalid, "a shortened name does not hold its whole key").WithRemedy("an export shows the key");
}

}  // namespace cellfs
