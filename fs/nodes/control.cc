#include "fs/nodes/control.h"

namespace cellfs {

void Control(Call& call, const std::shared_ptr<TableNode>& table, std::string_view text) {
  const ControlCommand command = ControlCommand::Parse(call.tree.database, table->scope().table, text);
  call.tree.RunCommand(call, [table, command](Call& own) {
    if (command.erases) own.tree.short_memory.Clear();
    command.run();
    if (!command.changes_answers) return;
    MarkTableStale(own, *table);
    own.tree.OutlastLease(own, table);
  });
}

}  // namespace cellfs
