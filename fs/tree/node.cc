#include "fs/tree/node.h"

#include "fs/text/names.h"
#include "fs/tree/tree.h"

namespace cellfs {

size_t Handle::Read(Call& /*call*/, uint64_t /*offset*/, std::span<char> /*out*/) {
  throw Error(Fault::kInvalid, "this file is only for writing").WithRemedy("see @help");
}

void Handle::Write(Call& /*call*/, const WriteRequest& /*request*/) {
  throw Error(Fault::kBadDescriptor, "this file is only for reading");
}

void Handle::Allocate(Call& /*call*/, uint64_t /*size*/) { throw Error(Fault::kNotSupported, "this file has no size"); }

void Node::SetStatus(Call& /*call*/, const StatusChange& /*change*/, Handle* /*handle*/) {
  throw Error(Fault::kNotPermitted, "the mode, owner and times of a hidden name cannot be set");
}

std::unique_ptr<Handle> Node::Open(Call& /*call*/, int /*flags*/) { throw Error(Fault::kInvalid, "this is no file"); }

std::string Node::Name() const { return hidden_ ? key_ : NameOfKey(key_, KeyKind::kRow); }

uint64_t Node::PlaceInode() const { return DerivedInode(parent_ ? parent_->PlaceInode() : 0, key_, hidden_); }

std::string Node::Path() const { return parent_ ? parent_->Path() + '/' + Name() : ""; }

Status Node::ExistingStatus(Call& call) {
  const std::optional<Status> status = GetStatus(call);
  if (!status) throw Error(Fault::kNotFound, "it no longer exists");
  return *status;
}

void Node::CheckPath(Call& call) const {
  constexpr size_t kCatalogLevels = 2;
  if (!call.tree.traits.shared) return;
  std::vector<const Node*> path;
  for (const Node* node = this; node->parent_; node = node->parent_.get()) path.insert(path.begin(), node);
  for (const Node* node : std::span(path).first(std::min(path.size(), kCatalogLevels))) {
    if (node->hidden_) return;
    const auto fresh = node->parent_->Child(call, node->Name());
    if (!fresh) return;
    if (!node->StandsFor(*fresh)) throw Error(Fault::kStale, "{} was removed and made again", node->Path());
  }
}

void DirectoryNode::MakeDirectory(Call& /*call*/, std::string_view /*name*/, mode_t /*mode*/) { Refuse(); }

Created DirectoryNode::Create(Call& /*call*/, std::string_view /*name*/, mode_t /*mode*/, int /*flags*/) { Refuse(); }

void DirectoryNode::Unlink(Call& /*call*/, std::string_view /*name*/) { Refuse(); }

void DirectoryNode::RemoveDirectory(Call& /*call*/, std::string_view /*name*/) { Refuse(); }

void DirectoryNode::Rename(Call& /*call*/, std::string_view /*name*/, DirectoryNode& /*target*/,
                           std::string_view /*new_name*/, IfExists /*if_exists*/) {
  Refuse();
}

Error DirectoryNode::Refusal() const {
  return Error(Fault::kNotPermitted,
               "the tree is /NAMESPACE/TABLE/ROW/FAMILY/QUALIFIER: four levels of directories, then plain files")
      .WithRemedy("see @help in this directory");
}

}  // namespace cellfs
