#include "fs/tree/node_table.h"

#include <algorithm>

namespace cellfs {

NodeTable::~NodeTable() {
  while (!by_age_.empty()) Forget(by_age_.back(), UINT64_MAX);
}

std::shared_ptr<Node> NodeTable::Adopt(std::shared_ptr<Node> fresh) {
  const std::lock_guard lock(mutex_);
  auto& siblings = fresh->parent_->children_;
  const auto [known, inserted] = siblings.insert(*fresh);
  if (!inserted) {
    if (known->StandsFor(*fresh)) {
      ++known->lookups_;
      by_age_.splice(by_age_.end(), by_age_, by_age_.iterator_to(*known));
      return known->self_;
    }
    siblings.replace_node(known, *fresh);
  }
  fresh->lookups_ = 1;
  fresh->self_ = fresh;
  by_age_.push_back(*fresh);
  size_.store(by_age_.size(), std::memory_order_relaxed);
  return fresh;
}

void NodeTable::Forget(Node& node, uint64_t lookups) {
  std::shared_ptr<Node> last_reference;
  const std::lock_guard lock(mutex_);
  if (!node.self_) return;  // The root.
  node.lookups_ -= std::min(node.lookups_, lookups);
  if (node.lookups_ > 0) return;
  Unlink(node);
  by_age_.erase(by_age_.iterator_to(node));
  size_.store(by_age_.size(), std::memory_order_relaxed);
  last_reference = std::move(node.self_);
}

std::shared_ptr<Node> NodeTable::Find(const DirectoryNode& parent, Label label) const {
  const std::lock_guard lock(mutex_);
  const auto found = parent.children_.find(label);
  return found == parent.children_.end() ? nullptr : found->self_;
}

std::vector<std::shared_ptr<Node>> NodeTable::Children(const DirectoryNode& parent) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Node>> children;
  for (const Node& child : parent.children_) children.push_back(child.self_);
  return children;
}

bool NodeTable::IsKnown(const Node& node) const {
  const std::lock_guard lock(mutex_);
  return node.lookups_ > 0;
}

void NodeTable::Detach(Node& node) {
  const std::lock_guard lock(mutex_);
  Unlink(node);
}

void NodeTable::Detach(const DirectoryNode& parent, Label label) {
  if (const auto node = Find(parent, label)) Detach(*node);
}

std::shared_ptr<Node> NodeTable::Move(const DirectoryNode& parent, std::string_view key, DirectoryNode& new_parent,
                                      std::string_view new_key) {
  auto node = Find(parent, {.key = key});
  Detach(new_parent, {.key = new_key});
  if (!node) return nullptr;
  auto parent_reference = std::static_pointer_cast<DirectoryNode>(new_parent.shared_from_this());
  const std::lock_guard lock(mutex_);
  Unlink(*node);
  std::swap(node->parent_, parent_reference);
  node->key_ = new_key;
  if (node->self_) new_parent.children_.insert(*node);
  return node;
}

std::vector<std::shared_ptr<Node>> NodeTable::TakeOldest(size_t count) {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Node>> oldest;
  // Each goes to the back, in case the kernel cannot let go of it.
  for (size_t left = std::min(count, by_age_.size()); left > 0; --left) {
    Node& node = by_age_.front();
    by_age_.splice(by_age_.end(), by_age_, by_age_.begin());
    const DirectoryNode* directory = node.AsDirectory();
    if (!directory || directory->children_.empty()) oldest.push_back(node.self_);
  }
  return oldest;
}

void NodeTable::Unlink(Node& node) {
  if (node.sibling_hook_.is_linked()) node.parent_->children_.erase(node.parent_->children_.iterator_to(node));
}

}  // namespace cellfs
