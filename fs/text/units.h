#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/model/cell.h"

namespace cellfs {

// The parsers take no white space, and throw kInvalid with an example of what they take.

// A whole number of us, ms, s, m, h, d or w. Without a unit, seconds.
Duration ParseDuration(std::string_view text);
std::string FormatDuration(Duration duration);

// A whole number of bytes, or of K, M, G or T, which are powers of 1024.
uint64_t ParseSize(std::string_view text);
std::string FormatSize(uint64_t size);

uint64_t ParseCount(std::string_view text);

// Decimal digits, after a minus sign if the type has one. Empty for all else, and if the number does not fit.
template <std::integral Integer>
std::optional<Integer> ParseInteger(std::string_view text) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Only the one way that a timestamp is printed: digits, with no sign or leading zero.
std::optional<Timestamp> ParseTimestamp(std::string_view text);

// Users see and give timestamps in the unit of the back end, which is one of these two.
inline constexpr Duration kMicrosecond{1};
inline constexpr Duration kMillisecond{1000};
std::string_view NameOfUnit(Duration unit);
std::optional<Duration> UnitOfName(std::string_view name);
// Throws if it would overflow.
Timestamp ToMicroseconds(int64_t count, Duration unit);

struct TimeSpec {
  Timestamp value = 0;
  bool is_age = false;  // Then `value` counts back from now.

  [[nodiscard]] Timestamp Resolve(Timestamp now) const;
};

// A timestamp, an ISO 8601 date or time (local unless it has a zone), or an age such as -10m.
TimeSpec ParseTime(std::string_view text, Duration unit = kMicrosecond);
// ISO 8601, in UTC.
std::string FormatTime(Timestamp timestamp);

std::string_view Trim(std::string_view text);

}  // namespace cellfs
