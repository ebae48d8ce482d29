#include "cluster/hbase/wire/message.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <ranges>

#include "cluster/hbase/wire/fields.h"
#include "store/model/error.h"

namespace cellfs::hbase {
namespace {

template <typename T>
std::optional<T> Last(const std::vector<std::pair<uint32_t, T>>& fields, uint32_t wanted) {
  for (const auto& [field, value] : std::views::reverse(fields)) {
    if (field == wanted) return value;
  }
  return std::nullopt;
}

}  // namespace

Message& Message::Number(uint32_t field, uint64_t number) {
  protozero::pbf_writer(bytes_).add_uint64(field, number);
  return *this;
}

Message& Message::Bytes(uint32_t field, std::string_view bytes) {
  protozero::pbf_writer(bytes_).add_bytes(field, bytes.data(), bytes.size());
  return *this;
}

Fields::Fields(std::string_view bytes) try {
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
    const uint32_t field = reader.tag();
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      const uint64_t number = reader.get_uint64();
      // A scan's reply repeats two fields for each row, and only the last of each matters.
      if (!numbers_.empty() && numbers_.back().first == field) numbers_.pop_back();
      numbers_.emplace_back(field, number);
    } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader.get_view();
      strings_.emplace_back(field, std::string_view(view.data(), view.size()));
    } else {
      reader.skip();
    }
  }
} catch (const protozero::exception&) {
  ThrowMalformed("message");
}

std::optional<uint64_t> Fields::FindNumber(uint32_t field) const { return Last(numbers_, field); }

std::optional<std::string_view> Fields::FindBytes(uint32_t field) const { return Last(strings_, field); }

std::vector<std::string_view> Fields::All(uint32_t field) const {
  std::vector<std::string_view> all;
  for (const auto& [number, bytes] : strings_) {
    if (number == field) all.push_back(bytes);
  }
  return all;
}

Message NamedValue(std::string_view name, std::string_view value) {
  Message pair;
  pair.Bytes(pb::Pair::kName, name).Bytes(pb::Pair::kValue, value);
  return pair;
}

void AppendDelimited(std::string& out, const Message& message) {
  protozero::add_varint_to_buffer(&out, message.bytes().size());
  out += message.bytes();
}

std::string_view TakeDelimited(std::string_view& bytes) try {
  const char* next = bytes.data();
  const uint64_t size = protozero::decode_varint(&next, next + bytes.size());
  bytes.remove_prefix(next - bytes.data());
  if (size > bytes.size()) ThrowMalformed("reply");
  bytes.remove_prefix(size);
  return {next, size};
} catch (const protozero::exception&) {
  ThrowMalformed("reply");
}

void ThrowMalformed(std::string_view what) { throw Error(Fault::kIo, "the server sent a malformed {}", what); }

}  // namespace cellfs::hbase
