#include "fs/records/record_stream.h"

#include <gtest/gtest.h>

#include "fs/records/checked_sink.h"
#include "tests/fs/error_matchers.h"
#include "tests/fs/recording_sink.h"

namespace cellfs {
namespace {

using testing::ElementsAre;

constexpr Attributes kAttributes{.mode = 0600, .uid = 1, .gid = 2, .mtime_ns = -3};
constexpr FamilySettings kSettings{
    .versions = 7, .min_versions = 1, .ttl = Duration(9), .compression = Compression::kNone};

std::string SampleStream() {
  RecordEncoder encoder(ImportMode::kRehearse);
  encoder.Declare({"f", kSettings});
  encoder.Add({.row = "x", .cells = {{"f", "a", "1"}, {"g", "", ""}}});
  encoder.AddLeadingBytes("large ");
  encoder.Add({"y", {{"f", "a", "value"}}, 5, Duration(6), kAttributes});
  encoder.End();
  return encoder.bytes();
}

TEST(RecordStream, CarriesEverythingHoweverItIsSplit) {
  const std::string stream = SampleStream();
  for (size_t piece = 1; piece <= stream.size(); ++piece) {
    RecordingSink sink;
    RecordDecoder decoder(sink);
    for (size_t at = 0; at < stream.size(); at += piece) decoder.Feed(stream.substr(at, piece));
    decoder.Finish();
    ASSERT_THAT(sink.cells, ElementsAre("x/f:a=1", "x/g:=", "y/f:a@5~6=large value"));
    ASSERT_THAT(sink.families, ElementsAre(Family{"f", kSettings}));
    ASSERT_EQ(sink.attributes, kAttributes);
    ASSERT_EQ(decoder.mode(), ImportMode::kRehearse);
  }
}

TEST(RecordStream, CannotEndEarly) {
  const std::string stream = SampleStream();
  for (size_t size = 1; size < stream.size(); ++size) {
    RecordingSink sink;
    RecordDecoder decoder(sink);
    decoder.Feed(stream.substr(0, size));
    ASSERT_THAT([&] { decoder.Finish(); }, FailsWith(Fault::kInvalid, "stopped before the end"));
  }
}

TEST(RecordStream, TextIsRefusedAtOnce) {
  RecordingSink sink;
  EXPECT_THAT([&] { RecordDecoder(sink).Feed("row,f:q\n"); }, FailsWith(Fault::kInvalid, "not the stream"));
}

TEST(CheckedSink, ARefusedRecordUsesUpNoFamily) {
  std::vector<std::string> families;
  while (families.size() < kMaxFamilies - 1) families.push_back(std::to_string(families.size()));
  RecordingSink sink;
  CheckedSink checked(sink, families, true);
  EXPECT_THAT([&] { checked.Add({"x", {{"f", "a", "1"}, {"g", "a", "2"}}}); }, FailsWith(Fault::kInvalid, "256"));
  checked.Add({"y", {{"g", "a", "3"}}});
  EXPECT_THAT([&] { checked.Declare({"f"}); }, FailsWith(Fault::kInvalid, "256"));
  EXPECT_THAT(sink.cells, ElementsAre("y/g:a=3"));
}

}  // namespace
}  // namespace cellfs
