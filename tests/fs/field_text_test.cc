#include "fs/records/field_text.h"

#include <gtest/gtest.h>

#include <array>

#include "fs/records/text_reader.h"
#include "fs/records/value_writer.h"
#include "tests/fs/random_text.h"
#include "tests/fs/recording_sink.h"

namespace cellfs {
namespace {

std::string FieldOf(std::string_view bytes, FieldSyntax syntax) {
  std::string out;
  ValueWriter writer;
  writer.Start(out, {.tail = bytes}, syntax);
  while (writer.busy()) writer.Continue(out);
  return out;
}

TEST(FieldText, CsvGuardsFormulasButNotNumbers) {
  for (const std::string field : {"=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", "-", "-inf", "'=1", "''-x"}) {
    EXPECT_EQ(FieldOf(field, FieldSyntax::kCsv), "'" + field);
  }
  for (const char* field : {"-5", "+1.5", "-.5e-3", "-1e999", "'tis", "'-5", "a=b", "'"}) {
    EXPECT_EQ(FieldOf(field, FieldSyntax::kCsv), field);
  }
  EXPECT_EQ(FieldOf("-5\n", FieldSyntax::kCsv), "\"-5\n\"");
  EXPECT_EQ(FieldOf("=\"a\",", FieldSyntax::kCsv), R"("'=""a"",")");
}

TEST(FieldText, TsvEscapesOnlyWhatWouldNotComeBack) {
  EXPECT_EQ(FieldOf(R"(C:\new 'é' =1)", FieldSyntax::kTsv), R"(C:\new 'é' =1)");
  EXPECT_EQ(FieldOf("it's\\\té\xff\n", FieldSyntax::kTsv), R"($'it\'s\\\té\xff\n')");
  EXPECT_EQ(FieldOf("", FieldSyntax::kTsv), "$''");
  EXPECT_EQ(FieldOf("$''", FieldSyntax::kTsv), R"($'$\'\'')");
}

TEST(FieldText, JsonFallsBackToBase64) {
  EXPECT_EQ(FieldOf("é\"\x01\n", FieldSyntax::kJson), R"("é\"\u0001\n")");
  EXPECT_EQ(FieldOf("a\xff", FieldSyntax::kJson), R"({"base64":"Yf8="})");
}

class FieldRoundTrip : public testing::TestWithParam<FieldSyntax> {
 protected:
  static void ExpectComesBack(const std::string& row, const std::string& qualifier, const std::string& value) {
    const std::string column = ColumnName("f", qualifier);
    std::string name;
    std::string text;
    ReadOptions options;
    if (GetParam() == FieldSyntax::kJson) {
      options.format = TextFormat::kJsonLines;
      AppendJsonColumnName(name, "f", qualifier);
      text = fmt::format("{{\"row\":{},{}:{}}}\n", FieldOf(row, GetParam()), name, FieldOf(value, GetParam()));
    } else {
      const bool csv = GetParam() == FieldSyntax::kCsv;
      options.format = csv ? TextFormat::kCsv : TextFormat::kTsv;
      (csv ? AppendCsvField : AppendTsvField)(name, column, Spaces::kTrimmed);
      text = fmt::format("row{0}{1}\n{2}{0}{3}\n", csv ? ',' : '\t', name, FieldOf(row, GetParam()),
                         FieldOf(value, GetParam()));
    }
    RecordingSink sink;
    MakeTextReader(options, sink)->Feed(text);
    ASSERT_TRUE(sink.cells == std::vector{fmt::format("{}/{}={}", row, column, value)}) << Quoted(text);
  }
};

TEST_P(FieldRoundTrip, AnyBytes) {
  static constexpr auto kPieces = std::to_array<std::string_view>(
      {"'", "'", "\"", "$'", "\\", "n", "x41", "\t", "\n", "\r", ",", ";", " ", "=", "-", "5", "é", ":", "{"});
  std::mt19937 random(2);
  const auto text = [&] {
    const std::string bytes = RandomText(random, kPieces, 5);
    return bytes.empty() ? "k" : bytes;
  };
  for (int round = 0; round < 20000 && !HasFailure(); ++round) {
    const std::string row = text();
    const std::string qualifier = text();
    ExpectComesBack(row, qualifier, text());
  }
}

TEST_P(FieldRoundTrip, LargeValuesInPieces) {
  for (const std::string_view repeated : {"a", "'", "1", "€", "a😀", "\"\n", "\x80", "é\xc3"}) {
    for (const std::string_view start : {"", "-", "\"", "$'"}) {
      std::string value(start);
      while (value.size() < 200'000) value += repeated;
      ExpectComesBack("k", "q", value);
      ExpectComesBack("k", "q", value + "='");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, FieldRoundTrip,
                         testing::Values(FieldSyntax::kCsv, FieldSyntax::kTsv, FieldSyntax::kJson));

}  // namespace
}  // namespace cellfs
