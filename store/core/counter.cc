#include "store/core/counter.h"

#include <boost/endian/conversion.hpp>
#include <charconv>

#include "store/model/error.h"

namespace cellfs {
namespace {

std::optional<int64_t> Parse(std::string_view text, CounterFormat format) {
  if (format == CounterFormat::kBigEndian64) {
    if (text.size() != sizeof(int64_t)) return std::nullopt;
    return boost::endian::load_big_s64(reinterpret_cast<const unsigned char*>(text.data()));
  }
  if (text.ends_with('\n')) text.remove_suffix(1);
  int64_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::pair<int64_t, std::string> AddToCounter(const std::optional<Version>& current, const Add& add) {
  constexpr uint64_t kLongestCounter = 64;
  const bool decimal = add.format == CounterFormat::kDecimal;
  const std::string column = Quoted(add.column.family + ':' + add.column.qualifier);
  const std::string text = current && current->value.size() <= kLongestCounter ? current->value.view().ReadAll() : "";
  const std::optional<int64_t> before = current ? Parse(text, add.format) : 0;
  if (!before) {
    throw Error(Fault::kInvalid, "{} does not hold {}", column, decimal ? "a decimal integer" : "eight bytes");
  }
  int64_t sum = 0;
  if (__builtin_add_overflow(*before, add.amount, &sum)) {
    throw Error(Fault::kInvalid, "the counter {} would overflow 64 bits", column);
  }
  if (decimal) return {sum, std::to_string(sum) + (text.ends_with('\n') ? "\n" : "")};
  std::string bytes(sizeof sum, '\0');
  boost::endian::store_big_s64(reinterpret_cast<unsigned char*>(bytes.data()), sum);
  return {sum, bytes};
}

}  // namespace cellfs
