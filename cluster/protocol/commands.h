#pragma once

#include <variant>

#include "store/model/database.h"

namespace cellfs {

struct Done {};

// Work on a whole table. A client asks the master, which has each server do its part.
namespace command {

struct Flush {};
struct Compact {};
struct Split {
  std::optional<std::string> row;
};
struct Merge {
  std::string row;
};
struct Restore {
  Moment moment;
  std::string prefix;
};
struct Purge {};

}  // namespace command

struct TableCommand {
  using Answer = bool;  // False if there was nothing to split.

  TableId table{};
  std::variant<command::Flush, command::Compact, command::Split, command::Merge, command::Restore, command::Purge> what;
};

}  // namespace cellfs
