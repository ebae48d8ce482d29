#include <algorithm>
#include <ctime>

#include "fs/text/bytes.h"
#include "fs/text/units.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr int64_t kMicrosecondsInSecond = 1'000'000;
constexpr int kFirstTmYear = 1900;

// YYYY-MM-DD[THH:MM[:SS[.FRACTION]][Z|+HH[[:]MM]]]. strptime would let much else pass, and knows no fractions.
class IsoTimeParser {
 public:
  explicit IsoTimeParser(std::string_view text) : text_(text), rest_(text) {}

  Timestamp Parse() {
    std::tm civil{};
    int64_t fraction = 0;
    std::optional<int> zone;
    civil.tm_year = Number(4) - kFirstTmYear;
    civil.tm_mon = NumberAfter("-") - 1;
    civil.tm_mday = NumberAfter("-");
    if (Take("Tt ")) {
      civil.tm_hour = Number(2);
      civil.tm_min = NumberAfter(":");
      if (Take(":")) {
        civil.tm_sec = Number(2);
        if (Take(".,")) fraction = Fraction();
      }
      zone = ZoneSeconds();
    }
    if (!rest_.empty()) Refuse();
    const int64_t seconds = SecondsOf(civil, zone);
    if (seconds < 0) throw Error(Fault::kInvalid, "the time {} is before 1970", Quoted(text_));
    return (seconds * kMicrosecondsInSecond) + fraction;
  }

 private:
  [[noreturn]] void Refuse() const {
    throw Error(Fault::kInvalid, "{} is not a time, such as 1798871400123456, 2027-01-02T06:30:00Z or -10m",
                Quoted(text_));
  }

  bool Take(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int Number(size_t digits) {
    const auto number = ParseInteger<uint16_t>(rest_.substr(0, digits));
    if (!number || rest_.size() < digits) Refuse();
    rest_.remove_prefix(digits);
    return *number;
  }

  int NumberAfter(std::string_view separator) {
    if (!Take(separator)) Refuse();
    return Number(2);
  }

  int64_t Fraction() {
    int64_t microseconds = 0;
    int64_t weight = kMicrosecondsInSecond;
    while (weight == kMicrosecondsInSecond || (!rest_.empty() && IsDigit(rest_.front()))) {
      weight /= 10;
      microseconds += Number(1) * weight;
    }
    return microseconds;
  }

  std::optional<int> ZoneSeconds() {
    if (Take("Zz")) return 0;
    const int sign = rest_.starts_with('-') ? -1 : 1;
    if (!Take("+-")) return std::nullopt;
    const int hours = Number(2);
    const int minutes = Take(":") || !rest_.empty() ? Number(2) : 0;
    if (hours > 23 || minutes > 59) Refuse();
    return sign * ((hours * 60) + minutes) * 60;
  }

  [[nodiscard]] int64_t SecondsOf(const std::tm& civil, std::optional<int> zone) const {
    std::tm normal = civil;
    normal.tm_isdst = -1;
    const int64_t seconds = zone ? timegm(&normal) - *zone : std::mktime(&normal);
    // Both move a time that never was, such as 30 February or one that daylight saving skips, to one that was.
    if (normal.tm_mon != civil.tm_mon || normal.tm_mday != civil.tm_mday || normal.tm_hour != civil.tm_hour ||
        normal.tm_min != civil.tm_min) {
      throw Error(Fault::kInvalid, "the calendar has no time {}", Quoted(text_));
    }
    return seconds;
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

Timestamp TimeSpec::Resolve(Timestamp now) const { return is_age ? std::max<Timestamp>(now - value, 0) : value; }

std::string_view NameOfUnit(Duration unit) { return unit == kMillisecond ? "milliseconds" : "microseconds"; }

std::optional<Duration> UnitOfName(std::string_view name) {
  for (const Duration unit : {kMicrosecond, kMillisecond}) {
    if (name == NameOfUnit(unit)) return unit;
  }
  return std::nullopt;
}

Timestamp ToMicroseconds(int64_t count, Duration unit) {
  if (count > kEndOfTime / unit.count()) {
    throw Error(Fault::kInvalid, "a timestamp in {} is at most {}, and {} is more", NameOfUnit(unit),
                kEndOfTime / unit.count(), count);
  }
  return count * unit.count();
}

TimeSpec ParseTime(std::string_view text, Duration unit) {
  if (const auto timestamp = ParseTimestamp(text)) return {ToMicroseconds(*timestamp, unit), false};
  if (text.starts_with('-')) return {ParseDuration(text.substr(1)).count(), true};
  return {IsoTimeParser(text).Parse(), false};
}

std::string FormatTime(Timestamp timestamp) {
  const std::time_t seconds = timestamp / kMicrosecondsInSecond;
  std::tm civil{};
  gmtime_r(&seconds, &civil);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", civil.tm_year + kFirstTmYear, civil.tm_mon + 1,
                     civil.tm_mday, civil.tm_hour, civil.tm_min, civil.tm_sec, timestamp % kMicrosecondsInSecond);
}

}  // namespace cellfs
