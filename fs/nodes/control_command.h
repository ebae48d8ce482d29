#pragma once

#include <functional>
#include <string_view>

#include "store/model/database.h"

namespace cellfs {

inline constexpr std::string_view kCommands =
    "flush, compact, purge, split [ROW], merge ROW, drop-family F, truncate, drop, restore TIME|SNAPSHOT [PREFIX]";

// One line of a table's @ctl.
struct ControlCommand {
  std::function<void()> run;
  bool changes_answers = false;
  bool erases = false;  // Nothing may keep a copy of what was deleted.

  static ControlCommand Parse(Database& database, TableId table, std::string_view text);
};

}  // namespace cellfs
