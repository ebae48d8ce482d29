#include "fs/nodes/row_node.h"

#include "fs/nodes/family_node.h"

namespace cellfs {

std::optional<Directory> RowNode::Describe(Call& call) {
  const Scope& scope = table().scope();
  return scope.GetDirectory(call.tree.database, *scope.Open(call.tree.database), key(), std::nullopt);
}

void RowNode::List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) {
  const Scope& scope = table().scope();
  const auto view = scope.Open(call.tree.database);
  for (const std::string& name : view->PossibleFamilies(key())) {
    if (after && name <= *after) continue;
    const auto family = scope.GetDirectory(call.tree.database, *view, key(), name);
    if (family && !sink({NameOfKey(name, KeyKind::kRow), name, S_IFDIR, InodeOf(name, family->attributes)})) return;
  }
}

void RowNode::MakeDirectory(Call& call, std::string_view name, mode_t mode) {
  Apply(call, cellfs::MakeDirectory{SchemaKeyOfName(name), NewAttributes(call, S_IFDIR | mode)});
}

void RowNode::RemoveDirectory(Call& call, std::string_view name) {
  CheckLive();
  const std::string family = SchemaKeyOfName(name);
  CheckNoNewCells(call, family);
  call.tree.RemoveLate(LateRemovals::Which::kAll);
  Apply(call, cellfs::RemoveDirectory{family});
  call.tree.nodes.Detach(*this, {.key = family});
}

void RowNode::Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
                     IfExists if_exists) {
  const RowNode& peer = Peer<RowNode>(target);
  const std::string family = SchemaKeyOfName(name);
  const std::string new_family = SchemaKeyOfName(new_name);
  peer.CheckNoNewCells(call, new_family);
  table().CheckMayMoveUnread(call, peer.table().scope().table);
  call.tree.database.MoveDirectory({table().scope().table, key(), family},
                                   {peer.table().scope().table, peer.key(), new_family}, if_exists);
  call.tree.MarkStale(call, call.tree.nodes.Move(*this, family, target, new_family));
  for (const RowNode* row : {static_cast<const RowNode*>(this), &peer}) call.stale.push_back({row->parent(), false});
}

void RowNode::Apply(Call& call, Operation operation) const {
  Mutation mutation{.row = key()};
  mutation.operations.push_back(std::move(operation));
  call.tree.database.Mutate(table().scope().table, mutation);
}

std::shared_ptr<Node> RowNode::StoredChild(Call& /*call*/, std::string_view name) {
  return std::make_shared<FamilyNode>(self(), SchemaKeyOfName(name), false);
}

void RowNode::SetAttributes(Call& call, const Attributes& changes) {
  Apply(call, SetDirectoryAttributes{.changes = changes});
}

void RowNode::CheckNoNewCells(Call& call, std::string_view family) const {
  const auto node = call.tree.nodes.Find(*this, {.key = family});
  if (node && !call.tree.new_cells.In(*node->AsDirectory()).empty()) {
    throw Error(Fault::kNotEmpty, "the directory is not empty");
  }
}

}  // namespace cellfs
