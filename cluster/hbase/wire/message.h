#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cellfs::hbase {

// Builds a protobuf message.
class Message {
 public:
  Message& Number(uint32_t field, uint64_t number);
  Message& Bytes(uint32_t field, std::string_view bytes);
  Message& Add(uint32_t field, const Message& inner) { return Bytes(field, inner.bytes_); }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Reads a protobuf message, whose bytes must outlive it. What is absent reads as empty. Throws kIo for damage.
class Fields {
 public:
  explicit Fields(std::string_view bytes);

  // Of a repeated field, these give the last.
  [[nodiscard]] std::optional<uint64_t> FindNumber(uint32_t field) const;
  [[nodiscard]] std::optional<std::string_view> FindBytes(uint32_t field) const;
  [[nodiscard]] uint64_t Number(uint32_t field) const { return FindNumber(field).value_or(0); }
  [[nodiscard]] std::string_view Bytes(uint32_t field) const { return FindBytes(field).value_or(""); }
  [[nodiscard]] Fields Inner(uint32_t field) const { return Fields(Bytes(field)); }
  [[nodiscard]] std::vector<std::string_view> All(uint32_t field) const;

 private:
  std::vector<std::pair<uint32_t, uint64_t>> numbers_;
  std::vector<std::pair<uint32_t, std::string_view>> strings_;
};

Message NamedValue(std::string_view name, std::string_view value);

// Messages that follow each other, each behind its length as a varint.
void AppendDelimited(std::string& out, const Message& message);
std::string_view TakeDelimited(std::string_view& bytes);

[[noreturn]] void ThrowMalformed(std::string_view what);

}  // namespace cellfs::hbase
