#include "fs/text/units.h"

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "fs/text/bytes.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

struct Unit {
  std::string_view suffix;
  uint64_t factor = 1;
  uint64_t printed_from = 1;  // Fewer of these are printed in a smaller unit.
};

constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();
constexpr uint64_t kSecond = 1'000'000;
constexpr uint64_t kDay = 86'400 * kSecond;

// From the largest down.
constexpr auto kDurationUnits = std::to_array<Unit>({{"w", 7 * kDay, kNever},
                                                     {"d", kDay, 2},
                                                     {"h", 3600 * kSecond},
                                                     {"m", 60 * kSecond},
                                                     {"s", kSecond, 0},
                                                     {"", kSecond, kNever},
                                                     {"ms", 1000},
                                                     {"us", 1}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"T", uint64_t{1} << 40},
                                                 {"G", uint64_t{1} << 30},
                                                 {"M", uint64_t{1} << 20},
                                                 {"K", uint64_t{1} << 10},
                                                 {"", 1, 0}});
constexpr auto kNoUnits = std::to_array<Unit>({{""}});

// The result also fits in an int64_t.
uint64_t ParseQuantity(std::string_view text, std::span<const Unit> units, std::string_view what,
                       std::string_view examples) {
  const auto digits = static_cast<size_t>(std::ranges::find_if_not(text, IsDigit) - text.begin());
  const auto unit = std::ranges::find(units, text.substr(digits), &Unit::suffix);
  if (digits == 0 || unit == units.end()) {
    throw Error(Fault::kInvalid, "{} is not a {}, such as {}", Quoted(text), what, examples);
  }
  const auto count = ParseInteger<uint64_t>(text.substr(0, digits));
  if (!count || *count > uint64_t{std::numeric_limits<int64_t>::max()} / unit->factor) {
    throw Error(Fault::kInvalid, "{} is too large for a {}, such as {}", Quoted(text), what, examples);
  }
  return *count * unit->factor;
}

std::string FormatQuantity(uint64_t quantity, std::span<const Unit> units) {
  const auto unit = std::ranges::find_if(units, [&](const Unit& candidate) {
    return quantity % candidate.factor == 0 && quantity / candidate.factor >= candidate.printed_from;
  });
  return fmt::format("{}{}", quantity / unit->factor, unit->suffix);
}

}  // namespace

Duration ParseDuration(std::string_view text) {
  return Duration(ParseQuantity(text, kDurationUnits, "duration", "90s, 12h or 7d"));
}

std::string FormatDuration(Duration duration) {
  return FormatQuantity(static_cast<uint64_t>(duration.count()), kDurationUnits);
}

uint64_t ParseSize(std::string_view text) { return ParseQuantity(text, kSizeUnits, "size", "4096, 64K, 256M or 2G"); }

std::string FormatSize(uint64_t size) { return FormatQuantity(size, kSizeUnits); }

uint64_t ParseCount(std::string_view text) { return ParseQuantity(text, kNoUnits, "count", "3 or 100"); }

std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  if (text.starts_with('-') || (text.starts_with('0') && text.size() > 1)) return std::nullopt;
  return ParseInteger<Timestamp>(text);
}

std::string_view Trim(std::string_view text) {
  constexpr ByteSet kSpaces(" \t\r\n");
  while (!text.empty() && kSpaces.Has(text.front())) text.remove_prefix(1);
  while (!text.empty() && kSpaces.Has(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace cellfs
