#include "fs/nodes/help.h"

#include <sstream>

#include "fs/nodes/hidden_file.h"
#include "fs/text/units.h"

namespace cellfs {
namespace {

// A line that begins with '+' is only for cellfs's own stores, and one with '-' only for Apache HBase.

constexpr std::string_view kRoot = R"(cellfs shows a database as /NAMESPACE/TABLE/ROW/FAMILY/QUALIFIER.
The first four are directories. A qualifier is a file with a cell's newest value.

  mkdir -p default/users/alice/info           a table, a row and a family
  echo Paris > default/users/alice/info/city  a put
  ls default/users/alice/info/city@           its versions
  mkdir NAME                                  a namespace
  cellfs import default/users people.csv      many rows at once
  cellfs status .                             how this mount is doing
+  cellfs backup . DEST                        a consistent copy, while it is in use

Hidden names open by name and are never listed. Here:
  @help       in every directory
  @errors     why your last calls failed: time, call, path, errno, cause, remedy
  @stats      counters, sizes and latencies, in Prometheus's format
+  @at=TIME/   everything as it was then, deleted tables too
-
-This is Apache HBase, which other applications use too. It is read-only unless
-it was mounted with -o rw. There is no undo, and modes and owners are not kept.
)";

constexpr std::string_view kNamespace = R"(This is a namespace. Its directories are tables.

  mkdir users                   a table
+  mv users people               renames it, with all its history
+  rm -r users                   deletes it
-  rm -r users                   deletes it, if this mount has made it
+  cp -a @at=-5m/users .         brings it back as it was five minutes ago
  cat users/@help               exports, imports, selections, settings
+
+  @at=TIME/   the namespace as it was then, deleted tables too
)";

constexpr std::string_view kTable = R"(This is a table. Its directories are rows, in the byte order of their keys.

  mkdir -p alice/info; echo Paris > alice/info/city
  cat people.csv > @import.csv
  cellfs import . people.csv --key id --rejects ~/bad.jsonl
                                stores the good records, and lists the others
+  diff -r @at=-5m .             shows what has changed in five minutes
+  echo restore -5m > @ctl       takes all that back
+  cp -a @at=-5m/alice .         brings a deleted row back

Writing
  @import.csv @import.tsv @import.jsonl
                     take what the exports give; {batch}
  @mutate            atomic changes of a row, as JSON with row and any of
                     if, put, delete, add, add64, append, ts, ttl
    echo '{{"row":"job7","if":{{"q:owner":null}},"put":{{"q:owner":"w3"}}}}' > @mutate

Managing
  @families/F/       versions, min_versions, ttl, compression; mkdir declares F
+  @settings/         families, region_size, rewind
+  @snapshots/NAME/   mkdir freezes the table, rmdir releases it
  @regions           start key, end key, server, files and bytes of each region
-  @ctl               write one command: flush, compact, split [ROW], merge ROW
+  @ctl               write one command: flush, compact, purge, split [ROW],
+                     merge ROW, drop-family F, truncate, drop,
+                     restore TIME|SNAPSHOT [PREFIX]
)";

constexpr std::string_view kView = "This is a read-only view of a table. Its directories are rows.\n";

constexpr std::string_view kReading = R"(
Reading
  @rows.csv @rows.tsv @rows.jsonl
                     the newest values, one row a record
  @cells.jsonl       every version with its attributes, to import elsewhere
  @raw.jsonl         every put and tombstone that is stored
  @count             the number of rows
  @sized/            the same exports with a true size, for rsync and tar
+  @at=TIME/          the table as it was then

Selections are directories. They chain, and hold rows, exports and @count.
  @prefix=P/ @start=K/ @stop=K/ @reverse/ @limit=N/
  @columns=F,F:Q/ @since=TIME/ @before=TIME/
    cat @prefix=dev42/@reverse/@limit=100/@rows.jsonl
)";

constexpr std::string_view kRow = R"(This is a row. Its directories are families, which hold the cells.

+  mkdir info                a family; the first use declares it for the table
-  mkdir info                a family, which must be in the table's @families/
  echo Paris > info/city    a cell
  rm -r info                deletes this row's cells in it, and no other row's
)";

constexpr std::string_view kFamily = R"(This is a family of a row. Its files are cells. One open makes one version.

  echo Paris > city         a put
  echo more >> city         an atomic append
  rm city                   a tombstone
  ls -U city@               the timestamps of its versions, newest first
  cat city@TS               one version; rm deletes it alone
  diff city@TS city         what has changed since
  echo Rome > city@/TS      a put at that timestamp

  QUALIFIER@TS and QUALIFIER@/ are hidden. TS is {unit} since 1970.
  The table's @families/F/versions says how many versions are kept.
)";

constexpr std::string_view kSettings = R"(Each file is one setting: cat shows it, and echo changes it at once.

@families/F/  (mkdir declares a family, and rmdir removes one that no row has)
  versions       how many are kept of each cell                 3
  min_versions   how many outlive the ttl                       0
  ttl            forever, or a duration such as 90s, 12h, 7d    forever
  compression    zstd or none                                   zstd
+
+@settings/
+  families       open: the first use declares one; or fixed     open
+  region_size    a region splits when its files pass this       256M
+  rewind         how far back @at=TIME and restore reach        24h

  echo 10 > @families/info/versions
)";

constexpr std::string_view kSnapshots = R"(Each directory is the table, frozen and read-only. Taking one copies nothing.

  mkdir before-cleanup                      takes one
  diff -r before-cleanup ..                 shows what has changed since
  echo restore before-cleanup > ../@ctl     returns the table to it
  rmdir before-cleanup                      releases it
)";

constexpr std::string_view kTime = R"(
TIME is a timestamp in {unit}, an ISO 8601 time, or an age such as -10m.
)";

constexpr std::string_view kEverywhere = R"(
'cellfs name KEY' spells a key as a name: a/b is a%2Fb.
When a call fails, @errors at the top of the mount says why.
)";

std::string TextOf(HelpTopic topic, const Traits& traits) {
  switch (topic) {
    case HelpTopic::kRoot:
      return fmt::format("{}{}", kRoot, kTime);
    case HelpTopic::kNamespace:
      return fmt::format("{}{}", kNamespace, kTime);
    case HelpTopic::kTable:
      return fmt::format("{}{}{}", kTable, kReading, kTime);
    case HelpTopic::kView:
      return fmt::format("{}{}{}", kView, kReading, kTime);
    case HelpTopic::kRow:
      return std::string(kRow);
    case HelpTopic::kFamily:
      return std::string(kFamily);
    case HelpTopic::kSettings:
      return std::string(kSettings);
    case HelpTopic::kSnapshots:
      break;
  }
  return IsForeign(traits) ? "Snapshots of Apache HBase cannot be taken or read here.\n" : std::string(kSnapshots);
}

std::string Fitted(const std::string& text, const Traits& traits) {
  const char own = IsForeign(traits) ? '-' : '+';
  std::string kept;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const bool marked = line.starts_with('+') || line.starts_with('-');
    if (!marked || line.front() == own) kept += line.substr(marked ? 1 : 0) + '\n';
  }
  return fmt::format(
      fmt::runtime(kept), fmt::arg("unit", NameOfUnit(traits.timestamp_unit)),
      fmt::arg("batch", traits.shared ? "a failed one may land in part" : "each close is all or nothing"));
}

}  // namespace

std::shared_ptr<Node> MakeHelpFile(std::shared_ptr<DirectoryNode> parent, HelpTopic topic) {
  return MakeTextFile(std::move(parent), "@help", 0444, Mounter, {[topic](Call& call) {
                        return Fitted(TextOf(topic, call.tree.traits) + std::string(kEverywhere), call.tree.traits);
                      }});
}

}  // namespace cellfs
