#include <algorithm>
#include <forward_list>

#include "fs/records/dump_reader.h"
#include "fs/records/field_text.h"
#include "fs/records/json_parser.h"
#include "fs/records/line_reader.h"

namespace cellfs {
namespace {

class JsonLinesReader : public LineReader {
 public:
  JsonLinesReader(const ReadOptions& options, RecordSink& sink)
      : options_(options),
        sink_(sink),
        key_names_(options.key.empty() ? std::vector{std::string(kKeyColumnName)} : options.key),
        dump_(sink, options.timestamp_unit) {}

  void Take(const Line& line) override {
    const std::string_view text = Trim(line.text);
    if (text.empty()) return;
    last_line_ = line.number;
    bool of_dump = dump_.in_dump();
    try {
      const auto members = MembersOf(text);
      of_dump = of_dump || DumpReader::IsHeader(members);
      if (of_dump) {
        dump_.Take(members);
      } else {
        TakeRow(members);
      }
    } catch (const Error& error) {
      // A dump with a record left out would no longer be the table.
      if (of_dump) throw AtLine(line.number, error);
      Reject(options_, line.number, line.text, error);
    }
  }

  [[nodiscard]] bool AtRecordBoundary() const override { return !dump_.in_dump(); }

  void Finish() override {
    if (!dump_.in_dump()) return;
    throw Error(Fault::kInvalid, "line {}: the dump stops here, without its end record", last_line_)
        .WithRemedy("it was cut short: export @cells.jsonl again");
  }

 private:
  std::span<const JsonItem> MembersOf(std::string_view text) {
    if (!text.starts_with('{') || !text.ends_with('}')) {
      throw Error(Fault::kInvalid, "{} is not one whole JSON object", Quoted(text))
          .WithRemedy("put each object on a line of its own, as jq -c . does, or jq -c '.[]' for a list");
    }
    return parser_.Parse(text);
  }

  void TakeRow(std::span<const JsonItem> members) {
    record_.row = KeyOf(members);
    record_.cells.clear();
    decoded_names_.clear();
    size_t as_written = 0;
    size_t without_family = 0;
    for (const JsonItem& member : members) {
      if (member.kind == JsonItem::Kind::kNull || std::ranges::count(key_names_, member.name) > 0) continue;
      std::string_view name = member.name;
      if (name.starts_with(kBase64ColumnStart)) {
        name = DecodeColumnName(name, decoded_names_.emplace_front());
      } else {
        ++(name.find(':') == std::string_view::npos ? without_family : as_written);
      }
      record_.cells.emplace_back(CellOfColumn(name, options_)).value = member.text;
    }
    // The parser refuses a repeated name, so only names in different forms can still meet.
    if (std::max(as_written, without_family) < record_.cells.size()) RefuseRepeatedColumns(record_.cells);
    sink_.Add(record_);
  }

  std::string_view KeyOf(std::span<const JsonItem> members) {
    if (options_.key.empty() && FindItem(members, "column") != nullptr && FindItem(members, "ts") != nullptr) {
      throw Error(Fault::kInvalid, "this is a record of @raw.jsonl, or of @cells.jsonl without its header")
          .WithRemedy("import a whole @cells.jsonl; if these really are columns, use cellfs import --key row");
    }
    key_parts_.clear();
    for (const std::string& name : key_names_) {
      const JsonItem* part = FindItem(members, name);
      if (part == nullptr) {
        throw Error(Fault::kInvalid, "the record has no {} for its key", Quoted(name))
            .WithRemedy("add it, or name the key with cellfs import --key");
      }
      key_parts_.push_back(part->Key());
    }
    return JoinKey(key_parts_, joined_key_);
  }

  const ReadOptions& options_;
  RecordSink& sink_;
  std::vector<std::string> key_names_;
  JsonParser parser_;
  DumpReader dump_;
  uint64_t last_line_ = 0;

  Record record_;
  std::vector<std::string_view> key_parts_;
  std::string joined_key_;
  std::forward_list<std::string> decoded_names_;
};

}  // namespace

std::unique_ptr<LineReader> MakeJsonLinesReader(const ReadOptions& options, RecordSink& sink) {
  return std::make_unique<JsonLinesReader>(options, sink);
}

}  // namespace cellfs
