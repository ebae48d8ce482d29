#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fs/text/names.h"
#include "fs/text/units.h"
#include "store/model/database.h"

namespace cellfs {

// The key that a name stands for. Null if it is shortened and no key has it; throws if no key can have it.
std::optional<std::string> RowOfName(std::string_view name,
                                     const std::function<std::shared_ptr<const TableView>()>& view);
std::optional<std::string> QualifierOfName(std::string_view name, std::string_view row, std::string_view family,
                                           const std::function<std::shared_ptr<const TableView>()>& view);
// For namespaces, tables, families and snapshots, whose names are never shortened. Throws.
std::string SchemaKeyOfName(std::string_view name);

class LimitReach;

// What a directory at a table's level shows: the table itself, a past state of it, or a selection of either.
struct Scope {
  TableId table{};
  std::optional<TimeSpec> at;
  std::optional<std::string> snapshot;
  bool system = false;  // It changes on its own, and users cannot write to it.

  std::optional<std::string> prefix;
  std::optional<std::string> start;
  std::optional<std::string> stop;
  bool reverse = false;
  std::optional<uint64_t> limit;
  std::optional<std::vector<ColumnFilter>> columns;
  std::optional<TimeSpec> since;
  std::optional<TimeSpec> before;
  bool sized = false;
  std::shared_ptr<LimitReach> reach;

  [[nodiscard]] bool IsSelection() const {
    return prefix || start || stop || reverse || limit || columns || since || before;
  }
  // Whether it can be written to, and the kernel is told of every change.
  [[nodiscard]] bool IsLive() const { return !at && !snapshot && !system && !sized && !IsSelection(); }
  // This scope within the directory of that name, or none if it is no such name. Throws for a bad or repeated one.
  [[nodiscard]] std::optional<Scope> Narrowed(Database& database, std::string_view name) const;

  // Ages are worked out afresh in each of these.
  [[nodiscard]] std::shared_ptr<const TableView> Open(Database& database) const;
  [[nodiscard]] ScanSpec Spec(Database& database) const;
  // The selected cells of one row, or of one family of it.
  [[nodiscard]] std::optional<ScanSpec> RowSpec(Database& database, std::string_view row,
                                                std::optional<std::string_view> family) const;

  [[nodiscard]] std::optional<Directory> GetDirectory(Database& database, const TableView& view, std::string_view row,
                                                      std::optional<std::string_view> family) const;
  [[nodiscard]] std::optional<Version> Newest(Database& database, const TableView& view, std::string_view row,
                                              const Column& column) const;
  [[nodiscard]] std::vector<Version> Versions(Database& database, const TableView& view, std::string_view row,
                                              const Column& column) const;

 private:
  [[nodiscard]] bool Selects(const Column& column) const;
};

}  // namespace cellfs
