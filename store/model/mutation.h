#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "store/model/cell.h"

namespace cellfs {

// Adds a version. Without a timestamp it becomes the newest.
struct Put {
  Column column;
  Value value;
  std::optional<Timestamp> timestamp;
  std::optional<Duration> ttl;
  // An existing cell keeps all of its own but the mtime, unless `replace_attributes` is set.
  Attributes attributes;
  bool replace_attributes = false;
  // The version holds the newest value followed by `value`.
  bool append = false;
  // While the newest version has this timestamp, replace that version and add none.
  std::optional<Timestamp> amends;
};

enum class CounterFormat : uint8_t { kDecimal, kBigEndian64 };

// Adds to a counter, which starts at zero. A decimal one may end in a newline, and keeps it.
struct Add {
  Column column;
  int64_t amount = 0;
  CounterFormat format = CounterFormat::kDecimal;
  std::optional<Duration> ttl;
  Attributes attributes;  // For a new cell.
};

struct DeleteVersion {
  Column column;
  Timestamp timestamp = 0;
};

struct DeleteColumn {
  Column column;
  Timestamp up_to = kEndOfTime;
};

struct DeleteFamily {
  std::string family;
  Timestamp up_to = kEndOfTime;
};

struct DeleteFamilyVersion {
  std::string family;
  Timestamp timestamp = 0;
};

struct DeleteRow {
  Timestamp up_to = kEndOfTime;
};

// Changes the members that `changes` sets, and adds no version. kNotFound without the cell.
struct SetCellAttributes {
  Column column;
  Attributes changes;
};

// In the next three, no family means the row's own directory.

// kExists if it does. Declares the family if the table allows that.
struct MakeDirectory {
  std::optional<std::string> family;
  Attributes attributes;
};

// kNotFound or kNotEmpty.
struct RemoveDirectory {
  std::optional<std::string> family;
};

struct SetDirectoryAttributes {
  std::optional<std::string> family;
  Attributes changes;
};

using Operation = std::variant<Put, Add, DeleteVersion, DeleteColumn, DeleteFamily, DeleteFamilyVersion, DeleteRow,
                               SetCellAttributes, MakeDirectory, RemoveDirectory, SetDirectoryAttributes>;

// A test of a cell's newest version. Each names the fault that the mutation fails with.
struct Condition {
  enum class Test : uint8_t {
    kAbsent,    // kExists
    kPresent,   // kNotFound
    kEquals,    // kConditionFailed. Equal to `value`, but for one trailing newline in the cell; or absent if no value.
    kNewestIs,  // kConditionFailed. Its timestamp is `timestamp`.
  };

  Column column;
  Test test = Test::kPresent;
  std::optional<std::string> value;
  Timestamp timestamp = 0;
};

// An atomic change of one row: if all conditions hold, the operations apply in order.
struct Mutation {
  std::string row;
  std::vector<Condition> conditions;
  std::vector<Operation> operations;
  // Directories stay when their last cell is deleted, and note when their entries change. That costs a read.
  bool keep_directories = true;
};

struct MutationResult {
  Timestamp commit = 0;
  std::optional<Version> written;   // By the last Put.
  std::optional<Version> previous;  // The newest version before that Put. Only with `keep_directories`.
  std::vector<int64_t> counters;    // One for each Add.
};

}  // namespace cellfs
