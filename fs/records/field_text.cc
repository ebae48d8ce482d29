#include "fs/records/field_text.h"

#include <fmt/format.h>

#include <charconv>
#include <iterator>

#include "fs/text/units.h"

namespace cellfs {
namespace {

constexpr size_t kGuardReach = 1024;

// In step with each other. JSON and the shell agree on them.
constexpr std::string_view kEscapedBytes = "\t\n\r\\";
constexpr std::string_view kEscapeLetters = "tnr\\";

bool AppendLetterEscape(std::string& out, char byte) {
  const size_t index = kEscapedBytes.find(byte);
  if (index == std::string_view::npos) return false;
  out += '\\';
  out += kEscapeLetters[index];
  return true;
}

bool IsSignedNumber(std::string_view field) {
  if (field.size() >= kGuardReach || !(field.starts_with('-') || field.starts_with('+'))) return false;
  const std::string_view digits = field.substr(1, Trim(field).size() - 1);
  if (digits.empty() || (!IsDigit(digits.front()) && digits.front() != '.')) return false;
  double number = 0;
  return std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end();
}

bool LooksTsvEscaped(std::string_view text) {
  return text.size() > kTsvEscapeStart.size() && text.starts_with(kTsvEscapeStart) && text.ends_with('\'');
}

bool WouldLoseSpaces(std::string_view field, Spaces spaces) {
  return spaces == Spaces::kTrimmed && Trim(field).size() != field.size();
}

void AppendJsonString(std::string& out, std::string_view utf8) {
  out += '"';
  AppendJsonStringPart(out, utf8);
  out += '"';
}

}  // namespace

void AppendCsvQuotedPart(std::string& out, std::string_view bytes) {
  for (size_t quote = bytes.find('"'); quote != std::string_view::npos; quote = bytes.find('"')) {
    out += bytes.substr(0, quote + 1);
    out += '"';
    bytes.remove_prefix(quote + 1);
  }
  out += bytes;
}

void AppendTsvEscapedPart(std::string& out, std::string_view bytes) {
  size_t printable_end = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (at >= printable_end) printable_end = at + PrintableSize(bytes.substr(at));
    const char byte = bytes[at];
    if (at < printable_end && byte != '\\') {
      if (byte == '\'') out += '\\';
      out += byte;
    } else if (!AppendLetterEscape(out, byte)) {
      fmt::format_to(std::back_inserter(out), "\\x{:02x}", static_cast<uint8_t>(byte));
    }
  }
}

void AppendJsonStringPart(std::string& out, std::string_view utf8) {
  size_t copied = 0;
  for (size_t at = 0; at < utf8.size(); ++at) {
    const char byte = utf8[at];
    if (!kPlainJson.never.Has(byte) || static_cast<uint8_t>(byte) > '~') continue;
    out += utf8.substr(copied, at - copied);
    copied = at + 1;
    if (byte == '"') {
      out += "\\\"";
    } else if (!AppendLetterEscape(out, byte)) {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<uint8_t>(byte));
    }
  }
  out += utf8.substr(copied);
}

bool NeedsFormulaGuard(std::string_view field) {
  const size_t start = field.substr(0, kGuardReach).find_first_not_of('\'');
  if (start == std::string_view::npos) return field.size() >= kGuardReach;
  return kPlainCsv.never_first.Has(field[start]) && !IsSignedNumber(field.substr(start));
}

void AppendCsvField(std::string& out, std::string_view field, Spaces spaces) {
  const bool quote = WouldLoseSpaces(field, spaces) || kPlainCsv.never.AnyIn(field);
  if (quote) out += '"';
  if (NeedsFormulaGuard(field)) out += '\'';
  if (quote) {
    AppendCsvQuotedPart(out, field);
    out += '"';
  } else {
    out += field;
  }
}

bool LooksQuotedInTsv(std::string_view field) { return field.starts_with('"') || LooksTsvEscaped(field); }

void AppendTsvField(std::string& out, std::string_view field, Spaces spaces) {
  if (!field.empty() && !WouldLoseSpaces(field, spaces) && !LooksQuotedInTsv(field) && IsPrintable(field)) {
    out += field;
    return;
  }
  out += kTsvEscapeStart;
  AppendTsvEscapedPart(out, field);
  out += '\'';
}

std::optional<std::string> UnescapeTsvField(std::string_view text, Spaces spaces) {
  if (!LooksTsvEscaped(text)) return std::nullopt;
  std::string field;
  for (size_t at = kTsvEscapeStart.size(); at + 1 < text.size(); ++at) {
    const bool escaped = text[at] == '\\';
    if (escaped) ++at;
    if (const size_t index = kEscapeLetters.find(text[at]); escaped && index != std::string_view::npos) {
      field += kEscapedBytes[index];
    } else if (const auto byte = ParseHexByte(text.substr(at + 1, 2)); escaped && byte && text[at] == 'x') {
      field += *byte;
      at += 2;
    } else {
      field += text[at];
    }
  }
  std::string again;
  AppendTsvField(again, field, spaces);
  if (again != text) return std::nullopt;
  return field;
}

void AppendJsonBytes(std::string& out, std::string_view bytes) {
  if (!kPlainJson.never.AnyIn(bytes)) {
    out += '"';
    out += bytes;
    out += '"';
  } else if (IsUtf8(bytes)) {
    AppendJsonString(out, bytes);
  } else {
    out += kJsonBase64Start;
    AppendBase64(out, bytes);
    out += "\"}";
  }
}

void AppendJsonColumnName(std::string& out, std::string_view family, std::string_view qualifier) {
  out += '"';
  if (!kPlainJson.never.AnyIn(family) && !kPlainJson.never.AnyIn(qualifier)) {
    out += family;
    out += ':';
    out += qualifier;
  } else if (const std::string name = ColumnName(family, qualifier); IsUtf8(name)) {
    AppendJsonStringPart(out, name);
  } else {
    out += kBase64ColumnStart;
    AppendBase64(out, name);
  }
  out += '"';
}

std::string ColumnName(std::string_view family, std::string_view qualifier) {
  return fmt::format("{}:{}", family, qualifier);
}

}  // namespace cellfs
