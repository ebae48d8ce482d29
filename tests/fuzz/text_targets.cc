// The decoders of the names and files that users give.
#include "fs/records/mutation_json.h"
#include "fs/records/record_stream.h"
#include "fs/records/text_reader.h"
#include "fs/text/names.h"
#include "store/model/error.h"
#include "tests/fs/recording_sink.h"
#include "tests/fuzz/target.h"

namespace cellfs {
namespace {

void FuzzNames(std::string_view input) {
  const KeyKind kind = input.size() % 2 == 0 ? KeyKind::kQualifier : KeyKind::kRow;
  ParseVersionName(input);
  try {
    const auto key = KeyOfName(NameOfKey(input, kind), kind);
    const auto* whole = std::get_if<std::string>(&key);
    Require(whole ? *whole == input : input.starts_with(std::get<ShortName>(key).prefix));
  } catch (const Error&) {
    Require(false);
  }
  const auto key = KeyOfName(input, kind);
  if (const auto* whole = std::get_if<std::string>(&key)) Require(NameOfKey(*whole, kind) == input);
}

// How the input is cut into pieces must not matter.
void FuzzReader(std::string_view input, const std::function<std::unique_ptr<RecordReader>(RecordSink&)>& make) {
  const auto read = [&](size_t piece) {
    RecordingSink sink;
    try {
      const auto reader = make(sink);
      for (size_t offset = 0; offset < input.size(); offset += piece) reader->Feed(input.substr(offset, piece));
      reader->Finish();
    } catch (const Error&) {
      sink.cells = {"refused"};
    }
    return sink.cells;
  };
  Require(read(input.size()) == read(1 + input.size() % 7));
}

FuzzTarget TextReader(std::optional<TextFormat> format, std::vector<std::string> seeds) {
  const auto run = [format](std::string_view input) {
    ReadOptions options{.format = format, .family = "d"};
    if (input.size() % 2 == 0) options.reject = [](uint64_t, std::string_view, const Error&) {};
    FuzzReader(input, [&](RecordSink& sink) { return MakeTextReader(options, sink); });
  };
  return {run, std::move(seeds)};
}

void FuzzRecordStream(std::string_view input) {
  FuzzReader(input, [](RecordSink& sink) { return std::make_unique<RecordDecoder>(sink); });
}

std::string SomeRecordStream() {
  RecordEncoder encoder(ImportMode::kStore);
  encoder.Declare({"f", {.ttl = Duration(5)}});
  encoder.AddLeadingBytes("leading");
  encoder.Add({"row", {{"f", "q", "value"}}, 1, Duration(2), Attributes{.mode = 0644}});
  encoder.End();
  return encoder.bytes();
}

void FuzzMutation(std::string_view input) {
  MutationReader reader({});
  for (const std::string_view half : {input.substr(0, input.size() / 2), input.substr(input.size() / 2)}) {
    reader.Feed(half);
    while (const auto mutation = reader.Next()) CountersOf(*mutation);
  }
}

}  // namespace

FuzzTargets TextTargets() {
  const std::string csv = "row,f:a,b\r\nk,\"x,\"\"y\"\"\n\",'=1\n";
  const std::string tsv = "HBASE_ROW_KEY\tf:a\tHBASE_TS_KEY\nk\t$'a\\tb\\x00'\t5\n";
  const std::string json = R"({"row":{"base64":"/w=="},"f:a":[1.5e3,{"b":null}],"b":"\u00e9\n"})";
  const std::string dump = R"({"format":"cellfs-cells","version":1,"timestamp_unit":"microseconds","families":[]}
{"row":"r","column":"f:q","ts":1,"ttl":"90s","mode":384,"uid":1,"mtime_ns":5,"size":4,"value":"ab"}
{"more":"cd"}
{"end":true,"cells":1}
)";
  return {
      {"csv", TextReader(TextFormat::kCsv, {csv, "sep=;\na;b\n1;2\n"})},
      {"detected_format", TextReader(std::nullopt, {csv, tsv, json, dump})},
      {"json_lines", TextReader(TextFormat::kJsonLines, {json, dump})},
      {"mutation",
       {FuzzMutation,
        {R"({"row":"r","if":{"f:a":null},"put":{"f:a":"x"},"add":{"f:n":1},"add64":{"f:m":-1},"ttl":"5s"})",
         R"({"row":"r","delete":["f","f:a"],"append":{"f:b":{"base64":"AA=="}},"ts":7})"}}},
      {"names", {FuzzNames, {"a%2Fb", "%40x", "cell@123", "%", std::string(300, 'k')}}},
      {"record_stream", {FuzzRecordStream, {SomeRecordStream()}}},
      {"tsv", TextReader(TextFormat::kTsv, {tsv})},
  };
}

}  // namespace cellfs
