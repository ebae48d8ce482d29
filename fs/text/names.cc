#include "fs/text/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <iterator>
#include <span>

#include "fs/text/bytes.h"
#include "fs/text/units.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr size_t kMaxNameSize = 255;
constexpr std::string_view kEmptyQualifierName = "%";

// A short name is the start of the escaped key, this mark, and the start of the key's SHA-256 in hexadecimal.
// No escaped key holds the mark, and `@TIMESTAMP` still fits behind the whole.
constexpr std::string_view kShortMark = "%~";
constexpr size_t kDigestSize = 20;
constexpr size_t kLongestStart = 192;
constexpr size_t kShortestStart = kLongestStart - 3;  // It ends between characters and escapes.

constexpr ByteSet kWorthALook = ByteSet("/%@").AndUnprintable();

bool IsDots(std::string_view key) { return key == "." || key == ".."; }

bool EndsLikeVersion(std::string_view key, KeyKind kind) {
  return kind == KeyKind::kQualifier && ParseVersionName(key).has_value();
}

// Whether the bytes cannot be a listed name, whichever key they would stand for.
bool NeedsEscaping(std::string_view key, KeyKind kind) {
  return IsDots(key) || key.starts_with('@') || key.find('/') != std::string_view::npos || !IsPrintable(key) ||
         EndsLikeVersion(key, kind);
}

std::string Escape(std::string_view key, KeyKind kind) {
  const size_t version_mark = EndsLikeVersion(key, kind) ? key.rfind('@') : std::string_view::npos;
  std::string name;
  size_t printable_end = 0;
  // What lies past the longest name is never shown.
  for (size_t at = 0; at < key.size() && name.size() <= kMaxNameSize; ++at) {
    if (at >= printable_end) printable_end = at + PrintableSize(key.substr(at));
    const char byte = key[at];
    if (at == printable_end || byte == '/' || byte == '%' || IsDots(key) || at == version_mark ||
        (at == 0 && byte == '@')) {
      fmt::format_to(std::back_inserter(name), "%{:02X}", static_cast<uint8_t>(byte));
    } else {
      name += byte;
    }
  }
  return name;
}

std::optional<std::string> Unescape(std::string_view name) {
  std::string key;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] != '%') {
      key += name[at];
    } else if (const auto byte = ParseHexByte(name.substr(at + 1, 2))) {
      key += *byte;
      at += 2;
    } else {
      return std::nullopt;
    }
  }
  return key;
}

std::string Shorten(std::string_view escaped, std::string_view key) {
  size_t size = kLongestStart;
  while (IsUtf8Continuation(escaped[size]) || escaped[size - 1] == '%' || escaped[size - 2] == '%') --size;
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const uint8_t*>(key.data()), key.size(), digest.data());
  return fmt::format("{}{}{:02x}", escaped.substr(0, size), kShortMark,
                     fmt::join(std::span(digest).first(kDigestSize), ""));
}

std::optional<std::string> PrefixOfShortName(std::string_view name) {
  const size_t mark = name.rfind(kShortMark);
  if (mark < kShortestStart || mark > kLongestStart) return std::nullopt;
  const std::string_view digest = name.substr(mark + kShortMark.size());
  if (digest.size() != 2 * kDigestSize || digest.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }
  return Unescape(name.substr(0, mark));
}

// The key whose escaped form this would be, were that key escaped.
std::optional<std::string> KeySpelledAs(std::string_view name, KeyKind kind) {
  if (name.find('%') == std::string_view::npos) return std::nullopt;
  if (kind == KeyKind::kQualifier && name == kEmptyQualifierName) return "";
  std::optional<std::string> key = Unescape(name);
  return key && Escape(*key, kind) == name ? key : std::nullopt;
}

// `a/b` is not, so it takes the name `a%2Fb`; so the key `a%2Fb` is not, and takes `a%252Fb`; and so on.
bool IsOwnName(std::string_view key, KeyKind kind) {
  if (key.size() > kMaxNameSize) return false;
  for (std::optional<std::string> link(key); link; link = KeySpelledAs(*link, kind)) {
    if (link->empty() || NeedsEscaping(*link, kind) || PrefixOfShortName(*link)) return false;
  }
  return true;
}

bool IsPlain(std::string_view text) { return text.size() <= kMaxNameSize && !kWorthALook.AnyIn(text) && !IsDots(text); }

}  // namespace

std::string NameOfKey(std::string_view key, KeyKind kind) {
  if (key.empty()) return std::string(kind == KeyKind::kQualifier ? kEmptyQualifierName : "");
  if (IsPlain(key) || IsOwnName(key, kind)) return std::string(key);
  std::string name = Escape(key, kind);
  return name.size() <= kMaxNameSize ? name : Shorten(name, key);
}

std::variant<std::string, ShortName> KeyOfName(std::string_view name, KeyKind kind) {
  if (name.empty()) throw Error(Fault::kInvalid, "the name is empty");
  if (IsPlain(name)) return std::string(name);
  if (name.size() > kMaxNameSize) {
    throw Error(Fault::kNameTooLong, "a name of {} bytes is past the limit of {}", name.size(), kMaxNameSize)
        .WithRemedy("write longer keys through @mutate or an import");
  }
  if (NeedsEscaping(name, kind)) {
    std::string remedy = fmt::format("spell it {}", NameOfKey(name, kind));
    if (!IsPrintable(name)) {
      throw Error(Fault::kBadName, "the name {} has control bytes or is not UTF-8", Quoted(name))
          .WithRemedy(std::move(remedy));
    }
    throw Error(Fault::kInvalid, "the name {} {}", Quoted(name),
                EndsLikeVersion(name, kind) ? "is reserved for a cell's versions" : "is reserved")
        .WithRemedy(std::move(remedy));
  }
  if (auto prefix = PrefixOfShortName(name)) return ShortName{std::move(*prefix)};
  if (auto key = KeySpelledAs(name, kind); key && !IsOwnName(*key, kind)) return std::move(*key);
  return std::string(name);
}

std::optional<VersionName> ParseVersionName(std::string_view name) {
  const size_t mark = name.rfind('@');
  if (mark == std::string_view::npos || mark == 0) return std::nullopt;
  const VersionName version{name.substr(0, mark), ParseTimestamp(name.substr(mark + 1))};
  if (!version.timestamp && mark + 1 != name.size()) return std::nullopt;
  return version;
}

}  // namespace cellfs
