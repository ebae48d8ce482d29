#include "fs/records/text_reader.h"

#include <gtest/gtest.h>

#include "tests/fs/error_matchers.h"
#include "tests/fs/recording_sink.h"

namespace cellfs {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using Cells = std::vector<std::string>;

ReadOptions Csv() { return {.format = TextFormat::kCsv, .family = "d"}; }
ReadOptions Tsv() { return {.format = TextFormat::kTsv, .family = "d"}; }
ReadOptions Json() { return {.format = TextFormat::kJsonLines, .family = "d"}; }

Cells ReadInPieces(std::string_view text, const ReadOptions& options, size_t piece) {
  RecordingSink sink;
  const auto reader = MakeTextReader(options, sink);
  for (size_t at = 0; at < text.size(); at += piece) reader->Feed(text.substr(at, piece));
  reader->Finish();
  return sink.cells;
}

Cells Read(std::string_view text, const ReadOptions& options) {
  Cells whole = ReadInPieces(text, options, text.size());
  for (const size_t piece : {1, 2, 3, 7}) EXPECT_EQ(ReadInPieces(text, options, piece), whole) << text;
  return whole;
}

void ExpectRefused(std::string_view text, const ReadOptions& options, const std::string& cause) {
  for (const size_t piece : {size_t{1}, text.size()}) {
    EXPECT_THAT([&] { ReadInPieces(text, options, piece); }, FailsWith(Fault::kInvalid, cause)) << text;
  }
}

TEST(CsvImport, FilesAsPeopleSaveThemGiveTheSameCells) {
  for (const char* text : {
           "id,f:a,b\nx,1,2\ny,,3\n",
           "\xEF\xBB\xBF\"id\",f:a,b\r\nx,1,2\r\ny,,3",
           "id,f:a,b\rx,1,2\ry,,3\r",
           "id;f:a;b\nx;1;2\ny;;3\n",
           "id\tf:a\tb\nx\t1\t2\ny\t\t3\n",
           "sep=|\nid|f:a|b\nx|1|2\ny||3\n",
           "\n,,\nid,f:a,b\n\nx,1,2\n  \ny,,3\n,,\n\n",
           "\"id\",\"f:a\",\"b\"\n\"x\",\"1\",\"2\"\n\"y\",\"\",\"3\"",
           "id, f:a, b\nx, \"1\", 2\ny, , 3\n",
           "id ,f:a ,b \nx,1,2\ny,,3\n",
           "id,f:a,b,\nx,1,2,\ny,,3,\n",
           ",f:a,b\nx,1,2\ny,,3\n",
       }) {
    EXPECT_THAT(Read(text, Csv()), ElementsAre("x/f:a=1", "x/d:b=2", "y/d:b=3")) << text;
  }
}

TEST(CsvImport, FieldsKeepTheirBytes) {
  EXPECT_THAT(Read("id,a,b\nx,\"1,\r\n\n\"\"2\"\"\", 007 \ny,5\" disk,\xff\\n\n", Csv()),
              ElementsAre("x/d:a=1,\r\n\n\"2\"", "x/d:b= 007 ", "y/d:a=5\" disk", "y/d:b=\xff\\n"));
}

TEST(CsvImport, OnlyTheFormulaGuardIsTakenOff) {
  EXPECT_THAT(Read("id,a,b,c,d\n'=x,'=1,''@2,'-5,'tis\n", Csv()),
              ElementsAre("=x/d:a==1", "=x/d:b='@2", "=x/d:c='-5", "=x/d:d='tis"));
}

TEST(CsvImport, DoubtfulFilesAreRefusedWithLineAndCause) {
  ExpectRefused("Staff list\n\nid,a\nx,1\n", Csv(), "line 3: the header names no column but the key \"Staff list\"");
  ExpectRefused("Staff list,,\nid,a,b\n", Csv(), "line 2: the header names no column");
  ExpectRefused(",Home,\nid,a,b\n", Csv(), "line 2: column 3 has no name");
  ExpectRefused("id,a\r\nx,\"1\r\n2\"\r\ny,1,2\r\n", Csv(), "line 4: the record has 3 fields, but the header has 2");
  ExpectRefused("id,a,b\nx,1\n", Csv(), "line 2: the record has 2 fields");
  ExpectRefused("id,a,d:a\n", Csv(), "line 1: the column \"d:a\" is repeated");
  ExpectRefused("f:a,row\n", Csv(), "line 1: either the first column");
  ExpectRefused("id,a,id\n", Csv(), "line 1: the column \"id\" is repeated");
  ExpectRefused("id,a\nx,\"1\ny,2\n", Csv(), "line 2: a quote is never closed");
  ExpectRefused("id,a\nx,\"1\"2\n", Csv(), "line 2: text follows a closing quote");
  ExpectRefused("id,a\n,1\n", Csv(), "line 2: the row key is empty");
  ExpectRefused("id,a\nx,1\nid,a\n", Csv(), "line 3: the header comes again");
  ExpectRefused("last, first;town\n", Csv(), "line 1: either commas or semicolons");
  ExpectRefused("\xFF\xFEi\0d\0\n\0"sv, Csv(), "line 1: this is UTF-16");
  ExpectRefused("i\0d\0\n\0"sv, Csv(), "line 1: this is UTF-16");
  ExpectRefused("{\"row\":\"x\",\"a\":1}\n", Csv(), "line 1: this is JSON");
  ExpectRefused("id,a\n", {.format = TextFormat::kCsv}, "line 1: the column \"a\" names no family");
}

TEST(CsvImport, KeysAndColumnsCanBeNamed) {
  EXPECT_THAT(Read("a,b,c\n1,2,3\n", {.key = {"c", "a"}, .family = "f"}), ElementsAre("3#1/f:b=2"));
  EXPECT_THAT(Read("x;1,5,6;2\n", {.delimiter = ';', .columns = {"id", "f:a", "f:b"}}),
              ElementsAre("x/f:a=1,5,6", "x/f:b=2"));
  EXPECT_THAT(Read("x,y;1;2\n", {.columns = {"id", "f:a", "f:b"}}), ElementsAre("x,y/f:a=1", "x,y/f:b=2"));
  ExpectRefused("a,b\n", {.key = {"c"}}, "line 1: the key column \"c\" is not among");
}

TEST(CsvImport, BadRecordsCanBePassedOver) {
  Cells rejected;
  ReadOptions options = Csv();
  options.reject = [&](uint64_t line, std::string_view text, const Error&) {
    rejected.push_back(fmt::format("{} {}", line, text));
  };
  EXPECT_THAT(ReadInPieces("id,a\nw\nx,\"1\n\"!\ny,2\nz,\"3\n", options, 5), ElementsAre("y/d:a=2"));
  EXPECT_THAT(rejected, ElementsAre("2 w", "3 x,\"1\n\"!", "6 z,\"3"));
  ExpectRefused("id,a,a\n", options, "repeated");
}

TEST(CsvImport, TheStreamGoesOnAfterAFinish) {
  RecordingSink sink;
  const auto reader = MakeTextReader(Csv(), sink);
  reader->Feed("id,a\nx,1");
  EXPECT_FALSE(reader->AtRecordBoundary());
  reader->Finish();
  reader->Feed("y,\"2\n");
  EXPECT_FALSE(reader->AtRecordBoundary());
  reader->Feed("\"\n");
  EXPECT_TRUE(reader->AtRecordBoundary());
  EXPECT_THAT(sink.cells, ElementsAre("x/d:a=1", "y/d:a=2\n"));
  EXPECT_THAT([&] { reader->Feed("z\n"); }, FailsWith(Fault::kInvalid, "line 5"));
}

TEST(CsvImport, AnEndlessRecordIsRefusedAtTheLimit) {
  const std::string endless = "id,a\nx," + std::string(kMaxRecordSize, 'a');
  EXPECT_THAT([&] { ReadInPieces(endless, Csv(), 1 << 20); }, FailsWith(Fault::kTooLarge, "line 2"));
}

TEST(TsvImport, PlainFilesAreTakenAsTheyAre) {
  for (const std::string value :
       {"C:\\new\\table", "\"hello\"", "\"Weird Al\" Yankovic", "\"open", "5\"", "\"\"", "'=1", "$'abc'", " a,b "}) {
    EXPECT_THAT(Read(fmt::format("id\ta\tb\nx\t{0}\t1\ny\t2\t{0}\n", value), Tsv()),
                ElementsAre("x/d:a=" + value, "x/d:b=1", "y/d:a=2", "y/d:b=" + value));
  }
}

TEST(TsvImport, QuotesCountWhereASpreadsheetNeededThem) {
  EXPECT_THAT(Read("id\ta\nx\t\"1\n2\"\ny\t\"1\t2\"\nz\t\"say \"\"hi\"\"\"\n", Tsv()),
              ElementsAre("x/d:a=1\n2", "y/d:a=1\t2", "z/d:a=say \"hi\""));
  EXPECT_THAT(Read("\"id\"\t\"a\"\n\"x\"\t\"1\"\n", Tsv()), ElementsAre("x/d:a=1"));
  ExpectRefused("id\ta\nx\t\"1\ny\t2\"\n", Tsv(), "line 2: either a quoted field spans lines");
}

TEST(TsvImport, ImportTsvInputHasNoQuotingOrEscapes) {
  const ReadOptions options{.columns = {"f:a", "HBASE_ROW_KEY", "HBASE_TS_KEY", "g", "HBASE_CELL_TTL"}};
  EXPECT_THAT(Read("\"1\tx\t7\t$'\\n'\t5\n2\"\ty\t8\n", options),
              ElementsAre("x/f:a@7~5000=\"1", "x/g:@7~5000=$'\\n'", "y/f:a@8=2\""));
  ExpectRefused("1\tx\tnoon\n", options, "line 1: \"noon\" is not a timestamp");
  ExpectRefused("1\tx\n", options, "line 1: the record has 2 fields");
  ExpectRefused("x\t1\n", {.columns = {"HBASE_ROW_KEY", "HBASE_CELL_VISIBILITY"}}, "not supported");
}

TEST(JsonImport, ValuesKeepTheirText) {
  EXPECT_THAT(Read(R"({"a":1.50,"b":1e999,"c":123456789012345678901234567890,"row":7,"f:d":true ,"e":null,"g":""})"
                   "\r\n\n"
                   R"({"row":"\u00e9","a":[1, {"x": []}] ,"b":{},"c":{"base64":"/w=="},":base64:Zjr/":{"base64":1}})",
                   Json()),
              ElementsAre("7/d:a=1.50", "7/d:b=1e999", "7/d:c=123456789012345678901234567890", "7/f:d=true",
                          "7/d:g=", R"(é/d:a=[1, {"x": []}])", "é/d:b={}", "é/d:c=\xff", "é/f:\xff={\"base64\":1}"));
}

TEST(JsonImport, BadRecordsAreRefusedWithTheirLine) {
  for (const char* value : {"NaN", "01", "1.", "-", "tru", "[1,]", "[1 2]", "{\"a\"}", R"("\x")", "\"\xff\"", "1,",
                            "1} {", "1}}", "[}", "[nul]", "", R"("a" "b")", "{\"a\":1]"}) {
    ExpectRefused(fmt::format("\n{{\"row\":\"x\",\"a\":{}}}\n", value), Json(), "line 2: bad JSON");
  }
  ExpectRefused(R"([{"row":"x"}])", Json(), "not one whole JSON object");
  ExpectRefused(R"({"a":1})", Json(), "no \"row\"");
  ExpectRefused(R"({"row":null,"a":1})", Json(), "\"row\" must be a string");
  ExpectRefused(R"({"row":"x","a":1,"a":2})", Json(), "\"a\" is repeated");
  ExpectRefused(R"({"row":"x","a":1,"d:a":2})", Json(), "\"d:a\" is repeated");
  ExpectRefused(R"({"row":"x","a":{"base64":"a=b="}})", Json(), "not base64");
  ExpectRefused(R"({"row":"x","column":"f:q","ts":1,"value":"v"})", Json(), "without its header");
}

TEST(JsonImport, NestingIsLimited) {
  const auto nested = [](size_t lists) {
    return fmt::format(R"({{"row":"x","a":{}{}}})", std::string(lists, '['), std::string(lists, ']'));
  };
  EXPECT_EQ(Read(nested(127), Json()).size(), 1U);
  ExpectRefused(nested(128), Json(), "more than 128 deep");
}

constexpr std::string_view kDumpHeader =
    R"({"format":"cellfs-cells","version":1,"timestamp_unit":"microseconds","families":[]})"
    "\n";

TEST(DumpImport, AValueMayComeInParts) {
  const std::string dump = fmt::format("{}{}", kDumpHeader, R"({"row":"x","column":"f:q","ts":5,"size":3,"value":"a"}
{"more":"b"}
{"more":"c"}
{"end":true,"cells":1}
)");
  EXPECT_THAT(Read(fmt::format("{0}{0}", dump), Json()), ElementsAre("x/f:q@5=abc", "x/f:q@5=abc"));
  for (size_t size = 1; size + 1 < dump.size(); ++size) ExpectRefused(dump.substr(0, size), Json(), "line");
}

TEST(DumpImport, MissingRecordsAreNoticed) {
  const std::string header(kDumpHeader);
  ExpectRefused(header, Json(), "without its end record");
  ExpectRefused(header + header, Json(), "line 2: a dump begins before");
  ExpectRefused(header + R"({"end":true,"cells":1})", Json(), "counts 1 cells, but the dump has 0");
  EXPECT_THAT(Read(header + R"({"end":true})", Json()), IsEmpty());
}

}  // namespace
}  // namespace cellfs
