#include "fs/nodes/control_command.h"

#include <algorithm>

#include "fs/nodes/scope.h"
#include "fs/nodes/stored_directory.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

std::pair<std::string_view, std::string_view> FirstWord(std::string_view text) {
  const size_t space = text.find(' ');
  if (space == std::string_view::npos) return {text, ""};
  return {text.substr(0, space), text.substr(space + 1)};
}

std::string RowOf(Database& database, TableId table, std::string_view name) {
  return KeyToCreate(RowOfName(name, [&] { return database.Read(table); }));
}

ControlCommand ParseRestore(Database& database, TableId table, std::string_view arguments) {
  auto [source, prefix] = FirstWord(arguments);
  std::optional<Moment> moment;
  // A snapshot's name may hold spaces, or look like a time. The longest that fits comes last.
  for (const SnapshotInfo& snapshot : database.Snapshots(table)) {
    const std::string name = NameOfKey(snapshot.name, KeyKind::kRow);
    if (arguments != name && !arguments.starts_with(name + ' ')) continue;
    moment = SnapshotName{snapshot.name};
    prefix = arguments.substr(std::min(name.size() + 1, arguments.size()));
  }
  try {
    if (!moment) moment = PastTime{ParseTime(source, database.traits().timestamp_unit).Resolve(database.Now())};
  } catch (const Error& error) {
    throw Error(Fault::kInvalid, "the table has no snapshot {}, and {}", Quoted(source), error.what())
        .WithRemedy(error.remedy());
  }
  return {[&database, table, from = *moment, key = prefix.empty() ? "" : RowOf(database, table, prefix)] {
            database.Restore(table, from, key);
          },
          true};
}

}  // namespace

ControlCommand ControlCommand::Parse(Database& database, TableId table, std::string_view text) {
  const std::string_view line = Trim(text);
  if (line.find('\n') != std::string_view::npos) {
    throw Error(Fault::kInvalid, "several lines were written at once").WithRemedy("write one command at a time");
  }
  const auto [word, argument] = FirstWord(line);
  if (argument.empty()) {
    if (word == "flush") return {[&database, table] { database.Flush(table); }};
    if (word == "compact") return {[&database, table] { database.Compact(table); }};
    if (word == "split") return {[&database, table] { database.Split(table, std::nullopt); }};
    if (word == "truncate") return {[&database, table] { database.TruncateTable(table); }, true};
    if (word == "drop") return {[&database, table] { database.DropTable(table); }, true};
    if (word == "purge") return {.run = [&database, table] { database.Purge(table); }, .erases = true};
  } else {
    if (word == "split")
      return {[&database, table, row = RowOf(database, table, argument)] { database.Split(table, row); }};
    if (word == "merge")
      return {[&database, table, row = RowOf(database, table, argument)] { database.Merge(table, row); }};
    if (word == "restore") return ParseRestore(database, table, argument);
    if (word == "drop-family") {
      return {[&database, table, family = SchemaKeyOfName(argument)] { database.DropFamily(table, family); }, true};
    }
  }
  throw Error(Fault::kInvalid, "{} is no command", Quoted(line)).WithRemedy(fmt::format("write one of: {}", kCommands));
}

}  // namespace cellfs
