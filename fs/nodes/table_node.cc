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

std::optional<Status> TableNode::LookUp(Call& call) {
  if (!call.tree.traits.shared || IsForeign(call.tree.traits)) return GetStatus(call);
  // In a cluster its true mtime takes an answer from every server, which a path that only leads through it must not
  // wait for.
  const auto view = scope_.Open(call.tree.database);
  std::optional<Status> status = StatusOf(call, Guarded(call, {view->info().attributes, view->info().changed}));
  if (status) status->valid_until = 0;
  return status;
}

std::optional<Directory> TableNode::Describe(Call& call) {
  return Guarded(call, scope_.Open(call.tree.database)->AsDirectory());
}

Directory TableNode::Guarded(Call& call, Directory directory) const {
  if (!label().hidden) return directory;
  const Owner keeper = Keeper(call);
  const mode_t mode = call.tree.usual.Expand(S_IFDIR, directory.attributes, 0, 0).mode;
  directory.attributes.Update({.mode = mode & S_IRWXU, .uid = keeper.uid, .gid = keeper.gid});
  return directory;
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
  spec.detail = ScanDetail::kRowKeys;
  const std::optional<uint64_t> most = scope_.IsSelection() ? std::nullopt : call.tree.traits.most_listed_rows;
  if (most) spec.limit = std::min<uint64_t>(*most, INT64_MAX) + 1;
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
    if (listed == most) {
      throw Error(Fault::kTooLarge, "the table has more than {} rows, which is too many to list", listed)
          .WithRemedy("select rows with @prefix=P/, @start=K/ or @limit=N/, or mount with a larger -o max_list=N");
    }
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
  CheckMayMoveUnread(call, to.table);
  call.tree.database.MoveDirectory(from, to, if_exists);
  // Derived inode numbers and limits on versions go by the place.
  call.tree.MarkStale(call, call.tree.nodes.Move(*this, from.row, target, to.row));
}

Owner TableNode::Keeper(Call& call) const {
  if (IsForeign(call.tree.traits)) return call.tree.options.usual_owner;
  // Below the root's or a namespace's @at, the table may be gone by now.
  if (scope_.system || !static_cast<const StoredDirectory&>(*Outermost().parent()).IsLive())
    return call.tree.options.mounter;
  return call.tree.usual.Expand(S_IFDIR, call.tree.database.Read(scope_.table)->info().attributes, 0, 0).owner;
}

void TableNode::CheckMayMoveUnread(Call& call, TableId target) const {
  if (target == scope_.table || !call.tree.options.kernel_checks_permissions) return;
  if (call.caller.uid == 0 || call.caller.uid == Keeper(call).uid) return;
  throw Error(Fault::kCrossDevice, "only the table's owner can rename this into another table")
      .WithRemedy("copy and remove, as mv does");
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
