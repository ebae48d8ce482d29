#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "fs/text/units.h"
#include "store/model/error.h"

namespace cellfs {

// A member of an object, or an element of a list, which has no name.
struct JsonItem {
  enum class Kind : uint8_t { kNull, kBytes, kNumber, kBoolean, kList, kObject };

  std::string_view name;
  Kind kind = Kind::kNull;
  // The bytes of a string or of {"base64":"..."}. For any other kind, the JSON text as it was written.
  std::string_view text;

  // Each throws unless the item is of that kind.
  [[nodiscard]] std::string_view Bytes() const { return Expect(Kind::kBytes, "a string"); }
  [[nodiscard]] std::string_view List() const { return Expect(Kind::kList, "a list"); }
  [[nodiscard]] std::string_view Object() const { return Expect(Kind::kObject, "an object"); }
  template <std::integral Integer>
  [[nodiscard]] Integer Whole() const {
    const auto number = ParseInteger<Integer>(text);
    if (kind != Kind::kNumber || !number) throw IsNot("a whole number within its range");
    return *number;
  }
  // A string such as "90s", or a number of seconds. Never zero.
  [[nodiscard]] Duration Ttl() const;
  // A row key, which may be written as a number.
  [[nodiscard]] std::string_view Key() const { return kind == Kind::kNumber ? text : Bytes(); }

  [[nodiscard]] Error IsNot(std::string_view expected) const;
  [[nodiscard]] Error IsUnknown() const;

 private:
  [[nodiscard]] std::string_view Expect(Kind expected, std::string_view described) const;
};

// Checks a whole JSON object or list, and takes its outermost level apart.
class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  // The items last until the next call. Throws kInvalid for bad JSON, and for a name that comes twice.
  std::span<const JsonItem> Parse(std::string_view text);

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

const JsonItem* FindItem(std::span<const JsonItem> items, std::string_view name);
const JsonItem& RequiredItem(std::span<const JsonItem> items, std::string_view name);

// The column that AppendJsonColumnName wrote. The result may refer to `storage`.
std::string_view DecodeColumnName(std::string_view name, std::string& storage);
// The same, for a name that must be FAMILY:QUALIFIER.
Column ParseJsonColumn(std::string_view name);

}  // namespace cellfs
