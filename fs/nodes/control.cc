#include "fs/nodes/control.h"

#include <algorithm>

namespace cellfs {
namespace {

struct Command {
  std::function<void()> run;
  bool changes_answers = false;
};

std::pair<std::string_view, std::string_view> FirstWord(std::string_view text) {
  const size_t space = text.find(' ');
  if (space == std::string_view::npos) return {text, ""};
  return {text.substr(0, space), text.substr(space + 1)};
}

std::string RowOf(Database& database, TableId table, std::string_view name) {
  return KeyToCreate(RowOfName(name, [&] { return database.Read(table); }));
}

Command ParseRestore(Database& database, TableId table, std::string_view arguments) {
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

Command Parse(Tree& tree, TableId table, std::string_view line) {
  Database& database = tree.database;
  const auto [word, argument] = FirstWord(line);
  if (argument.empty()) {
    if (word == "flush") return {[&database, table] { database.Flush(table); }};
    if (word == "compact") return {[&database, table] { database.Compact(table); }};
    if (word == "split") return {[&database, table] { database.Split(table, std::nullopt); }};
    if (word == "truncate") return {[&database, table] { database.TruncateTable(table); }, true};
    if (word == "drop") return {[&database, table] { database.DropTable(table); }, true};
    if (word == "purge") {
      return {[&tree, table] {
        tree.short_memory.Clear();
        tree.database.Purge(table);
      }};
    }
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

}  // namespace

void Control(Call& call, const std::shared_ptr<TableNode>& table, std::string_view text) {
  const std::string_view line = Trim(text);
  if (line.find('\n') != std::string_view::npos) {
    throw Error(Fault::kInvalid, "several lines were written at once").WithRemedy("write one command at a time");
  }
  call.tree.RunCommand(call, [table, command = Parse(call.tree, table->scope().table, line)](Call& own) {
    command.run();
    if (!command.changes_answers) return;
    MarkTableStale(own, *table);
    own.tree.OutlastLease(own, table);
  });
}

}  // namespace cellfs
