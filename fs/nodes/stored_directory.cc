#include "fs/nodes/stored_directory.h"

namespace cellfs {

std::shared_ptr<Node> StoredDirectory::Child(Call& call, std::string_view name) {
  if (name == "@help") return MakeHelpFile(self(), Topic());
  if (name.starts_with('@')) {
    auto child = HiddenChild(call, name);
    if (!child) {
      throw Error(Fault::kNotFound, "there is no such hidden name here")
          .WithRemedy("see @help; a key that begins with '@' is spelled with '%40'");
    }
    return child;
  }
  try {
    return StoredChild(call, name);
  } catch (const Error& error) {
    // Such a name is merely absent. Whoever goes on to create it is told why that cannot be.
    if (error.fault() != Fault::kBadName && error.fault() != Fault::kInvalid) throw;
    return nullptr;
  }
}

std::optional<Status> StoredDirectory::GetStatus(Call& call) {
  try {
    const std::optional<Directory> directory = Describe(call);
    if (directory || IsWithinRow()) return StatusOf(call, directory);
  } catch (const Error& error) {
    if (error.fault() != Fault::kNotFound) throw;
  }
  CheckPath(call);
  return StatusOf(call, std::nullopt);
}

void StoredDirectory::SetStatus(Call& call, const StatusChange& change, Handle* /*handle*/) {
  CheckLive();
  if (change.attributes != Attributes{} && call.tree.traits.keeps_attributes) SetAttributes(call, change.attributes);
}

bool StoredDirectory::Refresh(Call& /*call*/) {
  may_be_gone_ = true;
  return false;
}

Error StoredDirectory::Refusal() const {
  if (IsLive()) return DirectoryNode::Refusal();
  return Error(Fault::kReadOnly, "selections, past states, snapshots and the namespace hbase are read-only")
      .WithRemedy("write through the table's own path");
}

Attributes StoredDirectory::NewAttributes(Call& call, mode_t mode) {
  CheckLive();
  if (may_be_gone_ || (call.tree.traits.shared && IsWithinRow())) ExistingStatus(call);
  if (!call.tree.traits.keeps_attributes) return {};
  Owner owner{call.caller.uid, call.caller.gid};
  if (const gid_t group = inherited_group_; group != kNoGroup) {
    owner.gid = group;
    if (S_ISDIR(mode)) mode |= S_ISGID;
  }
  Attributes attributes = call.tree.usual.Reduce(mode, owner);
  attributes.inode = call.tree.database.Now();
  return attributes;
}

std::optional<Status> StoredDirectory::StatusOf(Call& call, const std::optional<Directory>& directory) {
  may_be_gone_ = !directory || directory->expires != kEndOfTime;
  if (!directory) return std::nullopt;
  const Tree& tree = call.tree;
  // What has always been there has no time of its own.
  const Timestamp changed = directory->changed == 0 ? tree.mounted_at : directory->changed;
  Status status = tree.usual.Expand(S_IFDIR, directory->attributes, changed, changed);
  status.inode = IsLive() && directory->attributes.inode ? *directory->attributes.inode : PlaceInode();
  if (IsLive()) status.valid_until = status.name_valid_until = directory->expires;
  if (IsLive() && tree.traits.shared) {
    status.name_valid_until = std::min(directory->expires, After(tree.database.Now(), kDirectoryLease));
    // Where only stat asks, each stat can have a fresh answer.
    status.valid_until = tree.options.kernel_checks_permissions ? status.name_valid_until : 0;
  }
  inherited_group_ = (status.mode & S_ISGID) != 0 ? status.owner.gid : kNoGroup;
  return status;
}

uint64_t StoredDirectory::InodeOf(std::string_view key, const Attributes& attributes) const {
  return IsLive() && attributes.inode ? *attributes.inode : DerivedInode(PlaceInode(), key);
}

void StoredDirectory::CheckLive() const {
  if (!IsLive()) Refuse();
}

Status PrivateStatus(Call& call, const Node& node, mode_t mode, Owner owner) {
  const int64_t now = Nanoseconds(call.tree.database.Now());
  return {.inode = node.PlaceInode(), .mode = mode, .owner = owner, .mtime_ns = now, .ctime_ns = now};
}

std::string KeyToCreate(std::optional<std::string> key) {
  if (!key) {
    throw Error(Fault::kInvalid, "this is the shortened name of a key that does not exist here")
        .WithRemedy("write a key this long through @mutate or an import");
  }
  return std::move(*key);
}

}  // namespace cellfs
