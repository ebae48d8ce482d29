#include "fs/records/mutation_json.h"

#include <gtest/gtest.h>

#include "tests/fs/error_matchers.h"

namespace cellfs {
namespace {

using namespace std::chrono_literals;

Mutation MutationOf(std::string_view json) {
  MutationReader reader({.mode = 0600});
  reader.Feed(json);
  return reader.Next().value();
}

TEST(MutationJson, OperationsHaveAFixedOrder) {
  const Mutation mutation = MutationOf(R"({"add64":{"f:big":-2},"add":{"f:n":1},"append":{"f:log":"!"},"ts":9,
      "put":{"f:a:b":1.50},"ttl":"90s","delete":["g","f:"],"row":{"base64":"/w=="}})");
  EXPECT_EQ(mutation.row, "\xff");
  ASSERT_EQ(mutation.operations.size(), 6U);
  EXPECT_THAT(std::get<DeleteFamily>(mutation.operations[0]), testing::FieldsAre("g", 9));
  EXPECT_THAT(std::get<DeleteColumn>(mutation.operations[1]), testing::FieldsAre(Column{"f", ""}, 9));
  const auto& put = std::get<Put>(mutation.operations[2]);
  EXPECT_EQ(put.column, (Column{"f", "a:b"}));
  EXPECT_EQ(put.value.tail, "1.50");
  EXPECT_EQ(put.timestamp, 9);
  EXPECT_EQ(put.ttl, 90s);
  EXPECT_EQ(put.attributes.mode, 0600U);
  EXPECT_FALSE(put.append);
  EXPECT_TRUE(std::get<Put>(mutation.operations[3]).append);
  EXPECT_EQ(std::get<Add>(mutation.operations[5]).format, CounterFormat::kBigEndian64);
  EXPECT_EQ(ResultLine(CountersOf(mutation), {.commit = 7, .counters = {1, -2}}),
            "{\"ok\":true,\"commit\":7,\"values\":{\"f:n\":1,\"f:big\":-2}}\n");
}

TEST(MutationJson, NullAsksForAnAbsentCell) {
  const Mutation mutation = MutationOf(R"({"row":"r","if":{"f:a":null,"f:b":"null"}})");
  ASSERT_EQ(mutation.conditions.size(), 2U);
  EXPECT_EQ(mutation.conditions[0].test, Condition::Test::kEquals);
  EXPECT_EQ(mutation.conditions[0].value, std::nullopt);
  EXPECT_EQ(mutation.conditions[1].value, "null");
}

TEST(MutationJson, AnObjectAppliesAtItsLastByte) {
  const std::string_view object = R"( {"row":"}\"\\","put":{"f:a":"{"}})";
  MutationReader reader({});
  for (int round = 0; round < 2; ++round) {
    for (const char& byte : object) {
      EXPECT_FALSE(reader.Next());
      reader.Feed({&byte, 1});
    }
    EXPECT_TRUE(reader.HasPartial());
    EXPECT_EQ(reader.Next().value().row, "}\"\\");
    reader.Feed("\n");
    EXPECT_FALSE(reader.HasPartial());
  }
}

TEST(MutationJson, BadMutationsNameTheirCause) {
  const auto expect_refused = [](std::string_view json, const std::string& cause) {
    EXPECT_THAT([&] { MutationOf(json); }, FailsWith(Fault::kInvalid, cause)) << json;
  };
  expect_refused("put r f:a 1\n", "not a JSON object");
  expect_refused("{\"row\":\"r\n", "ends inside a string");
  expect_refused(R"({"put":{"f:a":1}})", "\"row\" is missing");
  expect_refused(R"({"row":"r","iff":{}})", "\"iff\" is unknown");
  expect_refused(R"({"row":"r","put":{"a":1}})", "FAMILY:QUALIFIER");
  expect_refused(R"({"row":"r","put":{"f:a":null}})", "must be a value");
  expect_refused(R"({"row":"r","put":["f:a"]})", "must be an object");
  expect_refused(R"({"row":"r","delete":"f"})", "must be a list");
  expect_refused(R"({"row":"r","add":{"f:a":1.5}})", "whole number");
  expect_refused(R"({"row":"r","add":{"f:a":9223372036854775808}})", "whole number");
  expect_refused(R"({"row":"r","ts":-1})", "negative");
  expect_refused(R"({"row":"r","ttl":0})", "longer than zero");
}

TEST(MutationJson, AFailureIsOneLineOfJson) {
  EXPECT_EQ(ResultLine(Error(Fault::kConditionFailed, "\"a\"\n").WithRemedy("b")),
            R"({"ok":false,"error":"ECANCELED","errno":125,"cause":"\"a\"\n","remedy":"b"})"
            "\n");
}

}  // namespace
}  // namespace cellfs
