#include "fs/text/units.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>

#include "tests/fs/error_matchers.h"

namespace cellfs {
namespace {

using namespace std::chrono_literals;

TEST(Units, DurationsPrintAsPeopleWriteThem) {
  for (const char* text : {"90s", "12h", "24h", "36h", "7d", "10m", "0s", "1500ms", "1us"}) {
    EXPECT_EQ(FormatDuration(ParseDuration(text)), text);
  }
  EXPECT_EQ(ParseDuration("0"), 0s);
  EXPECT_EQ(ParseDuration("45"), 45s);
  EXPECT_EQ(ParseDuration("2w"), 14 * 24h);
}

TEST(Units, SizesArePowersOf1024) {
  EXPECT_EQ(ParseSize("256M"), 256U << 20);
  for (const char* text : {"0", "1025", "64K", "1536M", "2G", "3T"}) EXPECT_EQ(FormatSize(ParseSize(text)), text);
}

TEST(Units, BadQuantitiesAreRefusedWithAnExample) {
  for (const char* text : {"", "h", "-1", "1.5h", "1 h", "1x", "+1"}) {
    EXPECT_THAT([&] { ParseDuration(text); }, FailsWith(Fault::kInvalid, "such as 90s")) << text;
    EXPECT_THAT([&] { ParseSize(text); }, FailsWith(Fault::kInvalid, "256M")) << text;
    EXPECT_THAT([&] { ParseCount(text); }, FailsWith(Fault::kInvalid, "such as 3")) << text;
  }
}

TEST(Units, OverflowIsRefused) {
  EXPECT_THAT([] { ParseDuration("9223372036855s"); }, FailsWith(Fault::kInvalid, "too large"));
  EXPECT_THAT([] { ParseSize("16777216T"); }, FailsWith(Fault::kInvalid, "too large"));
  EXPECT_THAT([] { ParseCount("18446744073709551616"); }, FailsWith(Fault::kInvalid, "too large"));
}

TEST(Units, TrimTakesWhiteSpaceFromBothEnds) {
  EXPECT_EQ(Trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(Trim(" \n"), "");
}

constexpr Timestamp kNewYear = 1'798'761'600'000'000;  // 2027-01-01T00:00:00Z
constexpr Timestamp kHour = 3'600'000'000;

Timestamp TimeOf(std::string_view text) { return ParseTime(text).Resolve(kNewYear); }

TEST(Times, TimestampsAndAges) {
  EXPECT_EQ(TimeOf("12345"), 12345);
  EXPECT_EQ(TimeOf("-2h"), kNewYear - (2 * kHour));
  EXPECT_EQ(TimeOf("-9999w"), 0);
}

TEST(Times, ZonesAndFractions) {
  for (const char* text :
       {"2027-01-01T00:00:00Z", "2027-01-01 01:00+01", "2027-01-01T05:30:00+05:30", "2026-12-31T20:30:00-0330"}) {
    EXPECT_EQ(TimeOf(text), kNewYear) << text;
  }
  EXPECT_EQ(TimeOf("2027-01-01T00:00:00.5Z"), kNewYear + 500'000);
  EXPECT_EQ(TimeOf("2027-01-01T00:00:00,123456789+00:00"), kNewYear + 123'456);
  EXPECT_EQ(FormatTime(kNewYear + 42), "2027-01-01T00:00:00.000042Z");
}

TEST(Times, BadTimesAreRefused) {
  for (const char* text : {"", "-", "007", "yesterday", "2027-1-1", "2027-02-30", "2027-01-01T24:00Z", "2027-01-01T",
                           "2027-01-01T00:00:00.Z", "2027-01-01T00:00+25", "1969-12-31T23:59:59Z"}) {
    EXPECT_THAT([&] { ParseTime(text); }, FailsWith(Fault::kInvalid)) << text;
  }
}

// NOLINTBEGIN(concurrency-mt-unsafe)
class TimesInParis : public testing::Test {
 protected:
  void SetUp() override { setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1); }
  void TearDown() override { unsetenv("TZ"); }
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(TimesInParis, ATimeWithoutAZoneIsLocal) {
  EXPECT_EQ(TimeOf("2027-01-01"), kNewYear - kHour);
  EXPECT_EQ(TimeOf("2027-07-01T02:00"), TimeOf("2027-07-01T00:00Z"));
  EXPECT_THAT([] { ParseTime("2027-03-28T02:30"); }, FailsWith(Fault::kInvalid, "calendar"));
}

}  // namespace
}  // namespace cellfs
