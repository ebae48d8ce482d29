#include "fs/nodes/table_node.h"

#include "fs/nodes/export_file.h"
#include "fs/nodes/row_node.h"
#include "fs/nodes/table_files.h"

namespace cellfs {
namespace {

const Column* ColumnOf(const Operation& operation) {
  return std::visit(
      [](const auto& it) -> const Column* {
        if constexpr (requires { it.column; }) return &it.column;
        return nullptr;
      },
      operation);
}

}  // namespace

std::optional<Status> TableNode::GetStatus(Call& call) {
  std::optional<Status> status;
  try {
    status = StatusOf(call, scope_.Open(call.tree.database)->AsDirectory());
  } catch (const Error& error) {
    if (error.fault() != Fault::kNotFound) throw;
    return StatusOf(call, std::nullopt);
  }
  if (status && label().hidden) {
    status->owner = Keeper(call);
    status->mode &= S_IFMT | S_IRWXU;
  }
  return status;
}

bool TableNode::StandsFor(const Node& fresh) const {
  return scope_.table == static_cast<const TableNode&>(fresh).scope_.table;
}

uint64_t TableNode::PlaceInode() const {
  // The numbers below a table stay when it is renamed.
  return live_ ? static_cast<uint64_t>(scope_.table) : StoredDirectory::PlaceInode();
}

void TableNode::List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) {
  Database& database = call.tree.database;
  const auto view = scope_.Open(database);
  ScanSpec spec = scope_.Spec(database);
  // With a limit, a position begins with the number of rows listed so far.
  uint64_t listed = 0;
  if (after && spec.limit) {
    listed = ParseCount(after->substr(0, after->find(' ')));
    after->remove_prefix(after->find(' ') + 1);
    *spec.limit -= listed;
  }
  if (after && spec.reverse) spec.stop = *after;
  if (after && !spec.reverse) spec.start = std::string(*after) + '\0';

  const auto scanner = view->Scan(spec);
  std::string position;
  while (const auto row = scanner->NextRow()) {
    if (spec.limit) position = fmt::format("{} {}", ++listed, *row);
    if (!sink({NameOfKey(*row, KeyKind::kRow), spec.limit ? position : *row, S_IFDIR,
               InodeOf(*row, scanner->RowAttributes())})) {
      return;
    }
  }
}

void TableNode::MakeDirectory(Call& call, std::string_view name, mode_t mode) {
  const cellfs::MakeDirectory make{.attributes = NewAttributes(call, S_IFDIR | mode)};
  call.tree.database.Mutate(scope_.table, {.row = KeyToCreate(RowOf(call, name)), .operations = {make}});
}

void TableNode::RemoveDirectory(Call& call, std::string_view name) {
  CheckLive();
  if (name.starts_with('@')) Refuse();
  const std::string row = KeyToCreate(RowOf(call, name));
  call.tree.database.Mutate(scope_.table, {.row = row, .operations = {cellfs::RemoveDirectory{}}});
  call.tree.nodes.Detach(*this, {.key = row});
}

void TableNode::Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
                       IfExists if_exists) {
  const TableNode& peer = Peer<TableNode>(target);
  if (name.starts_with('@')) Refuse();
  const DirectoryAddress from{scope_.table, KeyToCreate(RowOf(call, name))};
  const DirectoryAddress to{peer.scope_.table, KeyToCreate(peer.RowOf(call, new_name))};
  call.tree.database.MoveDirectory(from, to, if_exists);
  // Derived inode numbers and limits on versions go by the place.
  call.tree.MarkStale(call, call.tree.nodes.Move(*this, from.row, target, to.row));
}

Owner TableNode::Keeper(Call& call) const {
  // Below the root's or a namespace's @at, the table may be gone by now.
  if (scope_.system || !static_cast<const StoredDirectory&>(*Outermost().parent()).IsLive())
    return call.tree.options.mounter;
  return call.tree.usual.Expand(S_IFDIR, call.tree.database.Read(scope_.table)->info().attributes, 0, 0).owner;
}

const TableNode& TableNode::Outermost() const {
  const TableNode* outermost = this;
  for (const Node* node = this; node; node = node->parent().get()) {
    if (const auto* table = dynamic_cast<const TableNode*>(node)) outermost = table;
  }
  return *outermost;
}

std::shared_ptr<Node> TableNode::HiddenChild(Call& call, std::string_view name) {
  const auto table = std::static_pointer_cast<TableNode>(self());
  if (auto narrowed = scope_.Narrowed(call.tree.database, name)) {
    return std::make_shared<TableNode>(table, std::string(name), true, std::move(*narrowed));
  }
  auto file = MakeExportFile(call, table, name);
  return file ? file : MakeTableFile(table, name);
}

std::shared_ptr<Node> TableNode::StoredChild(Call& call, std::string_view name) {
  auto row = RowOf(call, name);
  return row ? std::make_shared<RowNode>(self(), std::move(*row), false) : nullptr;
}

void TableNode::SetAttributes(Call& call, const Attributes& changes) {
  call.tree.database.SetTableAttributes(scope_.table, changes);
  // Directories that were made in bulk have the table's owner.
  if (changes.uid || changes.gid) call.tree.MarkStale(call, self());
}

std::optional<std::string> TableNode::RowOf(Call& call, std::string_view name) const {
  return RowOfName(name, [&] { return scope_.Open(call.tree.database); });
}

void MarkTableStale(Call& call, const TableNode& known) {
  const std::shared_lock lock(call.tree.shape);
  // A command can outlast its caller, and with that the kernel's use of `known`.
  for (const auto& space : call.tree.nodes.Children(*known.parent()->parent())) {
    if (space->label().hidden) continue;
    for (const auto& node : call.tree.nodes.Children(*space->AsDirectory())) {
      if (node->label().hidden || !known.StandsFor(*node)) continue;
      call.stale.push_back({space, false});
      call.tree.MarkStale(call, node);
    }
  }
}

void MarkRowStale(Call& call, TableNode& table, const Mutation& mutation) {
  const std::shared_lock lock(call.tree.shape);
  const NodeTable& nodes = call.tree.nodes;
  call.stale.push_back({table.shared_from_this(), false});
  const auto row = nodes.Find(table, {.key = mutation.row});
  if (!row) return;
  call.stale.push_back({row, false});
  for (const Operation& operation : mutation.operations) {
    const Column* column = ColumnOf(operation);
    if (!column) {
      call.tree.MarkStale(call, row);
      return;
    }
    if (const auto family = nodes.Find(*row->AsDirectory(), {.key = column->family})) {
      call.stale.push_back({family, false});
      call.tree.MarkStale(call, nodes.Find(*family->AsDirectory(), {.key = column->qualifier}));
    }
  }
}

}  // namespace cellfs
