#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "store/format/coding.h"
#include "store/model/cell.h"

namespace cellfs {

// Turns whole objects into bytes and back. Numbers are varints. Strings, lists, maps and optionals begin with their
// count, and a variant with its index. Any other type is its members, in the order that a function
// `Members(io, object)` hands them to `io`. A derived class adds overloads for what needs more than that.

template <typename T, typename Plain>
concept Is = std::is_same_v<std::remove_const_t<T>, Plain>;

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename Derived>
class ArchiveWriter {
 public:
  void operator()(const auto&... members) { (static_cast<Derived&>(*this).Put(members), ...); }

  template <typename T>
  void Put(const T& value) {
    if constexpr (Number<T>) {
      out_.Varint(static_cast<uint64_t>(value));
    } else {
      Members(static_cast<Derived&>(*this), value);
    }
  }
  void Put(Duration span) { Put(span.count()); }
  void Put(std::string_view text) { out_.Bytes(text); }
  void Put(const std::string& text) { out_.Bytes(text); }
  template <typename T>
  void Put(const std::shared_ptr<const T>& shared) {
    (*this)(*shared);
  }
  template <typename T>
  void Put(const std::optional<T>& maybe) {
    Put(maybe.has_value());
    if (maybe) (*this)(*maybe);
  }
  template <typename T>
  void Put(const std::vector<T>& list) {
    Put(list.size());
    for (const T& item : list) (*this)(item);
  }
  template <typename Key, typename T, typename Order>
  void Put(const std::map<Key, T, Order>& map) {
    Put(map.size());
    for (const auto& [key, item] : map) (*this)(key, item);
  }
  template <typename... Choices>
  void Put(const std::variant<Choices...>& choice) {
    Put(choice.index());
    std::visit(*this, choice);
  }

 protected:
  Encoder& out_;

 private:
  friend Derived;
  explicit ArchiveWriter(Encoder& out) : out_(out) {}
};

template <typename Derived>
class ArchiveReader {
 public:
  void operator()(auto&... members) { (static_cast<Derived&>(*this).Get(members), ...); }

  template <typename T>
  void Get(T& value) {
    if constexpr (Number<T>) {
      value = static_cast<T>(in_.Varint());
    } else {
      Members(static_cast<Derived&>(*this), value);
    }
  }
  void Get(Duration& span) { span = Duration(in_.Varint()); }
  // It points into the input.
  void Get(std::string_view& text) { text = in_.Bytes(); }
  void Get(std::string& text) { text = in_.Bytes(); }
  template <typename T>
  void Get(std::shared_ptr<const T>& shared) {
    auto value = std::make_shared<T>();
    (*this)(*value);
    shared = std::move(value);
  }
  template <typename T>
  void Get(std::optional<T>& maybe) {
    maybe.reset();
    if (in_.Varint() != 0) (*this)(maybe.emplace());
  }
  template <typename T>
  void Get(std::vector<T>& list) {
    list.clear();
    for (size_t count = Count(sizeof(T)); count > 0; --count) (*this)(list.emplace_back());
  }
  template <typename Key, typename T, typename Order>
  void Get(std::map<Key, T, Order>& map) {
    map.clear();
    for (size_t count = Count(sizeof(Key) + sizeof(T)); count > 0; --count) {
      Key key{};
      (*this)(key);
      (*this)(map[std::move(key)]);
    }
  }
  template <typename... Choices>
  void Get(std::variant<Choices...>& choice) {
    const uint64_t wanted = in_.Varint();
    uint64_t index = 0;
    if (!((index++ == wanted && ((*this)(choice.template emplace<Choices>()), true)) || ...)) Decoder::Fail();
  }

 protected:
  Decoder& in_;

 private:
  friend Derived;
  explicit ArchiveReader(Decoder& in) : in_(in) {}

  // An item may take one byte here and hundreds in memory.
  size_t Count(size_t item_size) {
    constexpr uint64_t kMostItemBytes = 1 << 30;
    const size_t count = in_.Count();
    item_bytes_ += count * item_size;
    if (item_bytes_ > kMostItemBytes) Decoder::Fail();
    return count;
  }

  uint64_t item_bytes_ = 0;
};

}  // namespace cellfs
