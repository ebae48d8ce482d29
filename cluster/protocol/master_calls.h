#pragma once

#include "cluster/protocol/commands.h"
#include "cluster/protocol/layout.h"

// What the master can be asked. One that stands by answers kTryAgain.
namespace cellfs::master_call {

// Changes of the catalog, as those of Database. A namespace is an entry of the root.
// Each returns when every region server has it.

struct CreateEntry {
  using Answer = TableId;
  NamespaceId parent{};
  std::string name;
  Attributes attributes;
};

struct RemoveEntry {
  using Answer = Done;
  TableId entry{};
  bool with_rows = false;
};

struct MoveEntry {
  using Answer = Done;
  TableId entry{};
  NamespaceId parent{};
  std::string name;
  IfExists if_exists = IfExists::kFail;
};

struct SetEntryAttributes {
  using Answer = Done;
  TableId entry{};
  Attributes changes;
};

struct Truncate {
  using Answer = Done;
  TableId table{};
};

// The next two answer false unless the settings are still those that the change was made on.

struct AlterTable {
  using Answer = bool;
  TableId table{};
  TableSettings before;
  TableSettings after;
};

struct AlterFamily {
  using Answer = bool;
  TableId table{};
  Family before;
  FamilySettings after;
};

struct AddFamily {
  using Answer = Done;
  TableId table{};
  Family family;
};

// As a first use does: those that the table lacks, if it allows that.
struct DeclareFamilies {
  using Answer = Done;
  TableId table{};
  std::vector<Family> families;
};

struct RemoveFamily {
  using Answer = Done;
  TableId table{};
  std::string family;
  bool with_cells = false;
};

struct SetSnapshot {
  using Answer = Done;
  TableId table{};
  std::string name;
  bool exists = false;
};

struct MoveRegion {
  using Answer = Done;
  TableId table{};
  std::string row;
  std::string server;  // Its name or address.
};

// From region servers.

struct Join {
  using Answer = ServerId;
  std::string cluster;
  ServerEntry server;
};

// It has closed its store. Returns when others serve its regions.
struct Leave {
  using Answer = Done;
  ServerId server{};
};

// Whole stores, out and in. From the first of these calls to the end of the connection no file is collected.

struct BeginBackup {
  using Answer = std::string;  // A Manifest.
};

struct ReadFile {
  using Answer = std::string_view;
  FileName name;
  uint64_t offset = 0;
  uint32_t size = 0;
};

// Throws unless the tables of this meta can join the cluster's.
struct BeginCopy {
  using Answer = Done;
  uint64_t store_id = 0;
  MetaRows meta;
  FileSizes files;
};

struct WriteFile {
  using Answer = Done;
  FileName name;
  std::string_view bytes;
  bool last = false;
};

struct EndCopy {
  using Answer = Done;
  Timestamp clock = 0;
};

// Whether a second attempt would remove what was written since the first.
constexpr bool Erases(const auto& /*call*/) { return false; }
constexpr bool Erases(const Truncate& /*call*/) { return true; }
constexpr bool Erases(const RemoveFamily& call) { return call.with_cells; }
constexpr bool Erases(const TableCommand& call) { return std::holds_alternative<command::Restore>(call.what); }

using Any = std::variant<CreateEntry, RemoveEntry, MoveEntry, SetEntryAttributes, Truncate, AlterTable, AlterFamily,
                         AddFamily, DeclareFamilies, RemoveFamily, SetSnapshot, MoveRegion, Join, Leave, BeginBackup,
                         ReadFile, BeginCopy, WriteFile, EndCopy, TableCommand>;

}  // namespace cellfs::master_call
