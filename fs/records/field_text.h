#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fs/text/bytes.h"

namespace cellfs {

// How each format spells one field. Both directions are here, because each must undo the other.

// What a reader does with spaces around a bare field. It trims those of a header.
enum class Spaces : uint8_t { kKept, kTrimmed };

// A field that is not empty and keeps to these rules is spelled as its own bytes, in JSON between quotes.
struct PlainFields {
  ByteSet never_first;
  ByteSet never;
};
inline constexpr PlainFields kPlainCsv{ByteSet("=+-@\t\r'"), ByteSet(",\"\r\n")};
inline constexpr PlainFields kPlainTsv{ByteSet("\"$"), ByteSet("").AndUnprintable()};
inline constexpr PlainFields kPlainJson{ByteSet(""), ByteSet("\"\\").AndUnprintable()};

// What lies between a field's opening and closing quotes. Each works byte by byte, or for TSV character by character,
// so a large value can pass in pieces.
void AppendCsvQuotedPart(std::string& out, std::string_view bytes);
void AppendTsvEscapedPart(std::string& out, std::string_view bytes);
void AppendJsonStringPart(std::string& out, std::string_view utf8);

// Whether a spreadsheet would run the field, or it is such a field behind apostrophes. The first 1 KiB decides.
bool NeedsFormulaGuard(std::string_view field);
void AppendCsvField(std::string& out, std::string_view field, Spaces spaces = Spaces::kKept);
inline std::string_view WithoutFormulaGuard(std::string_view field) {
  return field.starts_with('\'') && NeedsFormulaGuard(field.substr(1)) ? field.substr(1) : field;
}

// A TSV field is its bytes, unless they would not come back as they are. Then it is $'...', with the shell's escapes.
inline constexpr std::string_view kTsvEscapeStart = "$'";
// The first two bytes and the last decide.
bool LooksQuotedInTsv(std::string_view field);
void AppendTsvField(std::string& out, std::string_view field, Spaces spaces = Spaces::kKept);
// Empty unless AppendTsvField escapes some field to exactly this, so other tools' backslashes mean nothing.
std::optional<std::string> UnescapeTsvField(std::string_view text, Spaces spaces = Spaces::kKept);

// A string, or {"base64":"..."} if the bytes are not UTF-8.
inline constexpr std::string_view kJsonBase64Start = R"({"base64":")";
void AppendJsonBytes(std::string& out, std::string_view bytes);

// The name of a JSON member must be a string, so a column that is not UTF-8 is this followed by its base64.
// No family's name is empty.
inline constexpr std::string_view kBase64ColumnStart = ":base64:";
void AppendJsonColumnName(std::string& out, std::string_view family, std::string_view qualifier);

std::string ColumnName(std::string_view family, std::string_view qualifier);

}  // namespace cellfs
