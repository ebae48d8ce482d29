#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "store/model/value.h"

namespace cellfs {

enum class FieldSyntax : uint8_t { kCsv, kTsv, kJson };

void AppendField(std::string& out, std::string_view bytes, FieldSyntax syntax);

// Writes a value as one field: a small one at once, and a large one in pieces, so that it is never all in memory.
class ValueWriter {
 public:
  // The value must last, and `then` must be a literal, until busy() is false. `then` follows the field.
  void Start(std::string& out, ValueView value, FieldSyntax syntax, std::string_view then = {}) {
    if (value.extents.empty() && value.tail.size() <= kMaxInlineSize) {
      AppendField(out, value.tail, syntax);
      if (!then.empty()) out += then;
    } else {
      StartPart(out, value, 0, value.size(), syntax, then);
    }
  }
  // The same for the bytes from `begin` up to `end`.
  void StartPart(std::string& out, ValueView value, uint64_t begin, uint64_t end, FieldSyntax syntax,
                 std::string_view then);

  [[nodiscard]] bool busy() const { return offset_ < end_; }
  void Continue(std::string& out);

 private:
  using Encoder = void (*)(std::string& out, std::string_view bytes);

  std::string_view Read(uint64_t offset, uint64_t size);
  // Ends between characters, if the value is UTF-8.
  std::string_view ReadText(uint64_t offset);
  bool AllText(bool (*test)(std::string_view));
  void Open(std::string& out, std::string_view opening, Encoder encoder, std::string_view closing);

  ValueView value_;
  uint64_t offset_ = 0;
  uint64_t end_ = 0;
  Encoder encoder_ = nullptr;
  std::string_view closing_;
  std::string_view then_;
  std::string buffer_;
};

}  // namespace cellfs
