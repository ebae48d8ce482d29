#include "fs/nodes/family_node.h"

#include "fs/nodes/cell_node.h"
#include "fs/nodes/version_nodes.h"
#include "fs/tree/process.h"

namespace cellfs {
namespace {

std::shared_ptr<CellNode> KnownCell(Call& call, const DirectoryNode& family, std::string_view qualifier) {
  return std::static_pointer_cast<CellNode>(call.tree.nodes.Find(family, {.key = qualifier}));
}

ShortMemory::History HistoryOf(Tree& tree, const CellAddress& cell) {
  // HBase would hide the old versions behind the tombstone of the rename.
  if (IsForeign(tree.traits)) return {};
  auto view = tree.database.Read(cell.table);
  if (tree.traits.shared) return view->Versions(cell.row, cell.column);
  return view;
}

// The kernel lets a cell be renamed or replaced by those who cannot read it. That must not show them its versions.
bool IsSecret(Call& call, const CellAddress& cell) {
  const Caller& caller = call.caller;
  if (!call.tree.options.kernel_checks_permissions || caller.uid == 0) return false;
  const std::optional<Version> newest = call.tree.database.Read(cell.table)->Get(cell.row, cell.column);
  if (!newest) return false;
  const Status status = call.tree.usual.Expand(S_IFREG, newest->attributes, 0, 0);
  if (status.owner.uid == caller.uid) return false;
  const bool in_group = status.owner.gid == caller.gid || IsInGroup(caller.thread, status.owner.gid);
  return (status.mode & (in_group ? S_IRGRP : S_IROTH)) == 0;
}

bool IsBackupOf(const CellAddress& backup, const CellAddress& cell) {
  return backup.table == cell.table && backup.row == cell.row &&
         backup.column == Column{cell.column.family, cell.column.qualifier + '~'};
}

MutationResult Move(Call& call, const CellAddress& from, const CellAddress& to, IfExists if_exists) {
  Tree& tree = call.tree;
  if (tree.late_removals.Cancel(to)) if_exists = IfExists::kReplace;
  if (!IsForeign(tree.traits) || !IsBackupOf(to, from)) {
    std::vector<Operation> first = tree.short_memory.TakeHistory(to, call.caller.thread);
    if (if_exists == IfExists::kReplace && IsSecret(call, to)) first = {DeleteColumn{to.column}};
    return tree.database.MoveCell(from, to, if_exists, std::move(first));
  }
  std::optional<Version> version = tree.database.Read(from.table)->Get(from.row, from.column);
  if (!version) throw Error(Fault::kNotFound, "the cell no longer exists");
  Mutation copy{.row = to.row, .operations = {Put{to.column, std::move(version->value)}}};
  if (if_exists == IfExists::kFail) copy.conditions.push_back({to.column, Condition::Test::kAbsent});
  MutationResult copied = tree.database.Mutate(to.table, copy);
  tree.late_removals.Add(from, version->timestamp);
  return copied;
}

}  // namespace

std::optional<Directory> FamilyNode::Describe(Call& call) {
  Database& database = call.tree.database;
  return scope().GetDirectory(database, *scope().Open(database), row().key(), key());
}

void FamilyNode::List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) {
  auto spec = scope().RowSpec(call.tree.database, row().key(), key());
  if (!spec) return;
  spec->detail = ScanDetail::kCellKeys;
  if (after) spec->first_qualifier = std::string(*after) + '\0';
  // Before the view, so that a cell that commits meanwhile is in one of the two.
  const std::map<std::string, uint64_t> new_cells = call.tree.new_cells.In(*this);
  const auto scanner = scope().Open(call.tree.database)->Scan(*spec);
  scanner->NextRow();

  const auto add = [&](std::string_view qualifier, uint64_t inode) {
    return sink({NameOfKey(qualifier, KeyKind::kQualifier), qualifier, S_IFREG, inode});
  };
  auto next_new = new_cells.lower_bound(spec->first_qualifier);
  while (true) {
    const ScannedCell* cell = scanner->NextCell();
    if (cell && Hides(call, cell->qualifier, cell->timestamp)) continue;
    for (; next_new != new_cells.end() && (!cell || next_new->first <= cell->qualifier); ++next_new) {
      if ((!cell || next_new->first != cell->qualifier) && !add(next_new->first, next_new->second)) return;
    }
    if (!cell || !add(cell->qualifier, InodeOf(cell->qualifier, cell->attributes))) return;
  }
}

Created FamilyNode::Create(Call& call, std::string_view name, mode_t mode, int flags) {
  const Attributes attributes = NewAttributes(call, S_IFREG | mode);
  return CellNode::Create(call, std::make_shared<CellNode>(self(), PlainQualifierOf(call, name)), attributes, flags);
}

void FamilyNode::Unlink(Call& call, std::string_view name) {
  CheckLive();
  if (name.starts_with('@')) Refuse();
  if (const auto version = ParseVersionName(name)) {
    RemoveVersion(
        call, KeyToCreate(QualifierOf(call, version->cell)),
        version->timestamp ? ToMicroseconds(*version->timestamp, call.tree.traits.timestamp_unit) : kEndOfTime);
    return;
  }
  CellFor(call, PlainQualifierOf(call, name))->Remove(call);
}

void FamilyNode::Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
                        IfExists if_exists) {
  const FamilyNode& peer = Peer<FamilyNode>(target);
  const CellAddress from = AddressOf(PlainQualifierOf(call, name));
  const CellAddress to = peer.AddressOf(peer.PlainQualifierOf(call, new_name));
  const auto cell = CellFor(call, from.column.qualifier);
  const auto replaced = KnownCell(call, peer, to.column.qualifier);
  Tree& tree = call.tree;

  const std::optional<Version> before = cell->PrepareToMove(call);
  const bool secret = IsSecret(call, from);
  if (secret) row().table().CheckMayMoveUnread(call, to.table);
  if (replaced) replaced->PrepareToBeReplaced(call, if_exists);
  ShortMemory::History history = secret ? ShortMemory::History() : HistoryOf(tree, from);
  const MutationResult moved = Move(call, from, to, if_exists);
  if (replaced) replaced->LoseName(call);
  tree.nodes.Move(*this, from.column.qualifier, target, to.column.qualifier);
  cell->NoteMoved(call, before, moved);
  tree.short_memory.NoteRename(from, call.caller.thread, std::move(history));
}

void FamilyNode::RemoveVersion(Call& call, std::string_view qualifier, Timestamp timestamp) {
  CheckLive();
  row().Apply(call, DeleteVersion{{key(), std::string(qualifier)}, timestamp});
  MarkCellStale(call, qualifier);
}

void FamilyNode::MarkCellStale(Call& call, std::string_view qualifier) {
  call.tree.MarkStale(call, KnownCell(call, *this, qualifier));
  call.stale.push_back({self(), false});
  call.stale.push_back({parent(), false});
}

bool FamilyNode::Hides(Call& call, std::string_view qualifier, Timestamp newest) const {
  return IsForeign(call.tree.traits) && call.tree.late_removals.Hides(AddressOf(qualifier), newest);
}

std::optional<int64_t> FamilyNode::MtimeSetSince(Call& call, Timestamp time) const {
  if (mtime_set_at_ <= time) return std::nullopt;
  const auto directory = scope().Open(call.tree.database)->GetDirectory(row().key(), key());
  return directory ? directory->attributes.mtime_ns : std::nullopt;
}

std::shared_ptr<Node> FamilyNode::StoredChild(Call& call, std::string_view name) {
  const auto version = ParseVersionName(name);
  auto qualifier = QualifierOf(call, version ? version->cell : name);
  if (!qualifier) return nullptr;
  if (!version) return std::make_shared<CellNode>(self(), std::move(*qualifier));
  std::optional<Timestamp> timestamp;
  if (version->timestamp) timestamp = ToMicroseconds(*version->timestamp, call.tree.traits.timestamp_unit);
  return MakeVersionNode(std::static_pointer_cast<FamilyNode>(self()), name, *qualifier, timestamp);
}

std::shared_ptr<CellNode> FamilyNode::CellFor(Call& call, std::string qualifier) {
  auto known = KnownCell(call, *this, qualifier);
  return known ? known : std::make_shared<CellNode>(self(), std::move(qualifier));
}

void FamilyNode::SetAttributes(Call& call, const Attributes& changes) {
  row().Apply(call, SetDirectoryAttributes{key(), changes});
  if (changes.mtime_ns) mtime_set_at_ = call.tree.database.Now();
}

std::optional<std::string> FamilyNode::QualifierOf(Call& call, std::string_view name) const {
  return QualifierOfName(name, row().key(), key(), [&] { return scope().Open(call.tree.database); });
}

std::string FamilyNode::PlainQualifierOf(Call& call, std::string_view name) const {
  if (const auto version = ParseVersionName(name)) throw VersionNameRefusal(name);
  return KeyToCreate(QualifierOf(call, name));
}

}  // namespace cellfs
