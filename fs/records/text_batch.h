#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "fs/records/field_text.h"

namespace cellfs {

// Gathers the many short pieces of an export, since appending each to a string costs more than finding it.
class TextBatch {
 public:
  explicit TextBatch(std::string& out) : out_(out), limit_(out.size() + (2 * kRoom)) {}

  void Add(char byte) {
    if (size_ == kRoom) Flush();
    bytes_[size_++] = byte;
  }

  void Add(std::string_view bytes) {
    if (kRoom - size_ < bytes.size()) {
      Flush() += bytes;
    } else {
      size_ += bytes.copy(bytes_.data() + size_, bytes.size());
    }
  }

  // Adds the field if it is short and needs no escaping.
  bool AddIfPlain(std::string_view field, const PlainFields& plain) {
    if (field.empty() || field.size() > kLongest || plain.never_first.Has(field.front())) return false;
    if (kRoom - size_ < field.size()) Flush();
    bool escapes = false;
    char* next = &bytes_[size_];
    for (const char byte : field) {
      *next++ = byte;
      escapes |= plain.never.Has(byte);
    }
    if (!escapes) size_ += field.size();
    return !escapes;
  }

  bool AddQuotedIfPlain(std::string_view field, const PlainFields& plain) {
    if (kRoom - size_ < kLongest + 1) Flush();
    Add('"');
    if (!AddIfPlain(field, plain)) {
      --size_;
      return false;
    }
    Add('"');
    return true;
  }

  // Returns the string, which then holds all that was added.
  std::string& Flush() { return out_.append(bytes_.data(), std::exchange(size_, 0)); }

  // Whether one step has made enough.
  [[nodiscard]] bool is_full() const { return out_.size() >= limit_; }

 private:
  static constexpr size_t kRoom = 4096;
  static constexpr size_t kLongest = 512;

  std::string& out_;
  size_t limit_;
  size_t size_ = 0;
  std::array<char, kRoom> bytes_;
};

}  // namespace cellfs
