#pragma once

#include <atomic>

#include "fs/fuse/libfuse.h"
#include "fs/tree/kernel.h"

namespace cellfs {

// The kernel knows each node by its address.
fuse_ino_t NodeId(const Node& node);

class FuseKernel final : public Kernel {
 public:
  // Null while there is no mount.
  void Connect(fuse_session* session) { session_ = session; }

  bool Invalidate(const Node& node, bool contents) override;
  void InvalidateName(const Node& directory, std::string_view name) override;
  bool Prune(std::span<const std::shared_ptr<Node>> nodes) override;
  // Puts a file's bytes into the page cache.
  void Store(const Node& node, std::span<char> contents);

 private:
  std::atomic<fuse_session*> session_ = nullptr;
};

}  // namespace cellfs
