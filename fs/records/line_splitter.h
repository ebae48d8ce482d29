#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "store/model/error.h"

namespace cellfs {

struct Line {
  std::string_view text;
  std::string_view ending;  // LF, CR LF or CR; or nothing, on a last line.
  uint64_t number = 0;
};

// Cuts a stream into lines, and copies only those that span two pieces of it.
class LineSplitter {
 public:
  explicit LineSplitter(std::function<void(const Line&)> take) : take_(std::move(take)) {}

  void Feed(std::string_view bytes);
  [[nodiscard]] bool AtLineStart() const { return partial_.empty(); }
  void Finish();

 private:
  void Emit(std::string_view line);

  std::function<void(const Line&)> take_;
  std::string partial_;
  uint64_t lines_ = 0;
};

// The same error, with the line's number before its cause.
Error AtLine(uint64_t line, const Error& error);
// Throws if a record that begins on this line has grown too large.
void CheckRecordSize(uint64_t line, size_t size);

}  // namespace cellfs
