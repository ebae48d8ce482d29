// The decoders of the short texts that users type: units, selections, commands, settings and options.
#include <boost/algorithm/string.hpp>
#include <ranges>

#include "cli/mount_options.h"
#include "cli/name_command.h"
#include "fs/nodes/control_command.h"
#include "fs/nodes/scope.h"
#include "fs/nodes/settings.h"
#include "fs/records/text_reader.h"
#include "store/core/counter.h"
#include "tests/fs/recording_sink.h"
#include "tests/fuzz/target.h"
#include "tests/store/test_store.h"

namespace cellfs {
namespace {

std::vector<std::string> Parts(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  if (!text.empty()) boost::split(parts, text, boost::is_any_of(separators));
  return parts;
}

struct SmallTable {
  SmallTable() {
    table.Set(std::string(300, 'k'), "value");
    store->CreateSnapshot(table.id(), "a b");
  }

  static SmallTable& Get() {
    static SmallTable shared;
    return shared;
  }

  TestStore store;
  TestTable table{store};
};

void Select(std::string_view path) {
  const auto& [store, table] = SmallTable::Get();
  Scope scope{.table = table.id()};
  for (const std::string& name : Parts(path, "/")) scope = scope.Narrowed(*store, name).value_or(scope);
  scope.Open(*store)->Scan(scope.Spec(*store))->NextRow();
}

// The first byte picks the file.
template <typename Settings>
void Set(std::span<const Setting<Settings>> files, std::string_view text) {
  if (text.empty()) return;
  const Setting<Settings>& file = files[static_cast<uint8_t>(text.front()) % files.size()];
  Settings settings;
  file.parse(text.substr(1), settings);
  const std::string shown = file.format(settings);
  file.parse(shown, settings);
  Require(file.format(settings) == shown);
}

// COLUMNS|KEY|DELIMITER|FILE
void ImportWithOptions(std::string_view text) {
  const std::vector<std::string> parts = Parts(text, "|");
  if (parts.size() != 4) return;
  ReadOptions options{
      .columns = Parts(parts[0], ","), .key = Parts(parts[1], ","), .family = "d", .timestamp_unit = Duration(1000)};
  if (!parts[2].empty()) options.delimiter = parts[2].front();
  RecordingSink sink;
  const auto reader = MakeTextReader(options, sink);
  reader->Feed(parts[3]);
  reader->Finish();
}

void Count(std::string_view text, CounterFormat format) {
  AddToCounter(Version{{}, Value::Of(std::string(text))}, {.amount = 1, .format = format});
}

// The first byte picks the decoder.
void FuzzTypedText(std::string_view input) {
  using Text = std::string_view;
  static const std::map<char, void (*)(Text)> decoders = {
      {'d', [](Text it) { Require(ParseDuration(FormatDuration(ParseDuration(it))) == ParseDuration(it)); }},
      {'s', [](Text it) { Require(ParseSize(FormatSize(ParseSize(it))) == ParseSize(it)); }},
      {'c', [](Text it) { ParseCount(it); }},
      {'t', [](Text it) { FormatTime(ParseTime(it).Resolve(kStartOfTests)); }},
      {'/', Select},
      {'!', [](Text it) { ControlCommand::Parse(*SmallTable::Get().store, SmallTable::Get().table.id(), it); }},
      {'F', [](Text it) { Set(FamilySettingFiles(), it); }},
      {'T', [](Text it) { Set(TableSettingFiles(), it); }},
      {'o', [](Text it) { MountSettings::Parse(Parts(it, ","), static_cast<StoreKind>(it.size() % 3)); }},
      {'x', [](Text it) { RunName({.text = std::string(it), .hex = true, .decode = it.size() % 3 == 0}); }},
      {'h', [](Text it) { RunName({.text = std::string(it), .shell = true, .decode = it.size() % 3 == 0}); }},
      {'i', ImportWithOptions},
      {'n', [](Text it) { Count(it, CounterFormat::kDecimal); }},
      {'b', [](Text it) { Count(it, CounterFormat::kBigEndian64); }},
  };
  if (const auto found = decoders.find(input.empty() ? '\0' : input.front()); found != decoders.end()) {
    found->second(input.substr(1));
  }
}

}  // namespace

FuzzTargets TypedTargets() {
  return {{"typed_text",
           {FuzzTypedText,
            {"d90s",
             "s256M",
             "c12",
             "t-10m",
             "t2027-01-02T03:04:05.678+01:00",
             "t1800000000",
             "/@prefix=a/@columns=f,f:q/@limit=3/@since=-1h/@reverse",
             "/@at=-1s/@start=a/@stop=%40/@before=5/@sized",
             "/@start=" + NameOfKey(std::string(300, 'k'), KeyKind::kRow),
             "!restore a b r",
             "!restore -10m",
             "!split r",
             "!drop-family f",
             "F0none",
             "F13",
             "F21h",
             "T01G",
             "T1on",
             "oro,memory=64M,timeout=5s,max_list=9,credential=/a,x-systemd.automount",
             "x00ff",
             "ha\\x00b",
             "irow,f:a,b|row,b|;|k;1;2\n",
             R"(i|a,b||{"a":1,"b":"x"})",
             "n-12\n",
             "b12345678"}}}};
}

}  // namespace cellfs
