#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "store/model/cell.h"

namespace cellfs {

// Namespaces, tables, families and snapshots are named as rows are.
enum class KeyKind : uint8_t { kRow, kQualifier };

// The one name of a key, shortened if it would pass 255 bytes.
std::string NameOfKey(std::string_view key, KeyKind kind);

// A shortened name does not hold its key: scan the keys that begin with `prefix`, and compare NameOfKey.
struct ShortName {
  std::string prefix;
};

// Throws kBadName with the right spelling as its remedy, kInvalid for a name that no key has, or kNameTooLong.
std::variant<std::string, ShortName> KeyOfName(std::string_view name, KeyKind kind);

// `CELL@TIMESTAMP`, or `CELL@` for all the versions of a cell.
struct VersionName {
  std::string_view cell;  // Still a name.
  std::optional<Timestamp> timestamp;
};

std::optional<VersionName> ParseVersionName(std::string_view name);

}  // namespace cellfs
