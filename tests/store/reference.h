#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "store/model/database.h"

// What a database must answer, with no thought for cost: per column, a map from timestamp to value, to which
// operations and expiry apply as they happen. It shares no logic with the engine. A failed call throws the fault that
// the engine must throw, and may leave the model half changed.
namespace cellfs::reference {

struct Cell {
  std::shared_ptr<const std::string> value;
  std::optional<Duration> ttl;
  Attributes attributes;
  bool estimated = false;  // The clock gave the timestamp, which is right only to the second.
};
using Versions = std::map<Timestamp, Cell>;

struct Folder {
  bool pinned = false;  // It exists even when it is empty.
  std::optional<uint32_t> mode;
  // What the contract leaves open: whether a restore has pinned it, and the mode of one that went and came back in
  // bulk.
  bool pin_is_open = false;
  bool mode_is_open = false;
};

struct FamilyFolder : Folder {
  std::map<std::string, Versions> columns;

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool exists() const { return pinned || !empty(); }
};

struct Row : Folder {
  std::map<std::string, FamilyFolder> families;

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool exists() const { return pinned || !empty(); }
};

struct Table {
  int serial = 0;  // Tells it from others that had its name.
  Timestamp now = 0;
  TableSettings settings;
  std::map<std::string, FamilySettings> families;
  std::map<std::string, Row> rows;
  std::map<std::string, std::shared_ptr<const Table>> snapshots;

  void AdvanceTo(Timestamp time);
  void Declare(const std::string& family, const FamilySettings& family_settings);
  void DropFamily(const std::string& family);
  // Throws unless the table has the family.
  Versions& At(const std::string& row, const Column& column);
  // Without a timestamp, as the newest version.
  void Store(const std::string& row, const Column& column, Cell cell, std::optional<Timestamp> timestamp);
  void Mutate(const Mutation& mutation);
  void Restore(const Table& past, const std::string& prefix);
};

void MoveCell(Table& source, const CellAddress& from, Table& target, const CellAddress& to, IfExists if_exists);
void MoveDirectory(Table& source, const DirectoryAddress& from, Table& target, const DirectoryAddress& to,
                   IfExists if_exists);

// Tables by name.
using World = std::map<std::string, Table>;

}  // namespace cellfs::reference
