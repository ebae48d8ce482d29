#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "fs/tree/node.h"

namespace cellfs {

// The nodes that the kernel knows, by parent and label. A node lives at least until the kernel has forgotten as many
// lookups of it as it was given. No other lock is taken under this one's.
class NodeTable {
 public:
  ~NodeTable();

  // Counts a lookup of the known node that stands for `fresh`, or else of `fresh`, and returns that node.
  // Ask for its status only afterwards: then no change can fall between that answer and its invalidation.
  std::shared_ptr<Node> Adopt(std::shared_ptr<Node> fresh);
  void Forget(Node& node, uint64_t lookups);

  [[nodiscard]] std::shared_ptr<Node> Find(const DirectoryNode& parent, Label label) const;
  [[nodiscard]] std::vector<std::shared_ptr<Node>> Children(const DirectoryNode& parent) const;
  [[nodiscard]] bool IsKnown(const Node& node) const;
  [[nodiscard]] size_t size() const { return size_; }

  // The node loses its name, so that a lookup of that name makes another.
  void Detach(Node& node);
  void Detach(const DirectoryNode& parent, Label label);
  // Moves the node with that key, if there is one, and detaches whatever is in its way. Needs the shape lock alone.
  std::shared_ptr<Node> Move(const DirectoryNode& parent, std::string_view key, DirectoryNode& new_parent,
                             std::string_view new_key);

  // Up to `count` nodes without children, among those that were looked up longest ago.
  std::vector<std::shared_ptr<Node>> TakeOldest(size_t count);

 private:
  static void Unlink(Node& node);

  mutable std::mutex mutex_;
  boost::intrusive::list<Node, boost::intrusive::member_hook<Node, decltype(Node::age_hook_), &Node::age_hook_>>
      by_age_;
  std::atomic<size_t> size_ = 0;
};

}  // namespace cellfs
