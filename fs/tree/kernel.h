#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace cellfs {

class Node;

// The kernel's caches. A call may wait for requests that are under way, so make none under a lock that they need.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // Drops the node's status, and its contents if asked. False if the kernel does not have the node.
  virtual bool Invalidate(const Node& node, bool contents) = 0;
  // Waits for any call that has the directory locked.
  virtual void InvalidateName(const Node& directory, std::string_view name) = 0;
  // Asks it to forget those that are not in use. False if it is too old for that.
  virtual bool Prune(std::span<const std::shared_ptr<Node>> nodes) = 0;
};

}  // namespace cellfs
