#include "fs/fuse/fuse_kernel.h"

#include <linux/fuse.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <vector>

#include "fs/tree/node.h"

namespace cellfs {

fuse_ino_t NodeId(const Node& node) { return node.is_root() ? FUSE_ROOT_ID : reinterpret_cast<fuse_ino_t>(&node); }

bool FuseKernel::Invalidate(const Node& node, bool contents) {
  fuse_session* session = session_;
  return !session || fuse_lowlevel_notify_inval_inode(session, NodeId(node), contents ? 0 : -1, 0) != -ENOENT;
}

void FuseKernel::InvalidateName(const Node& directory, std::string_view name) {
  const std::string terminated(name);
  if (fuse_session* session = session_) {
    fuse_lowlevel_notify_inval_entry(session, NodeId(directory), terminated.c_str(), terminated.size());
  }
}

// FUSE_NOTIFY_PRUNE is newer than Debian's libfuse, so this writes the message itself.
bool FuseKernel::Prune(std::span<const std::shared_ptr<Node>> nodes) {
  constexpr int32_t kNotifyPrune = 9;
  fuse_session* session = session_;
  if (!session || nodes.empty()) return true;
  std::vector<uint64_t> ids(nodes.size());
  std::ranges::transform(nodes, ids.begin(), [](const auto& node) { return NodeId(*node); });
  struct {
    fuse_out_header header;
    uint32_t count;
    uint32_t padding;
    uint64_t spare;
  } message{.header = {.error = kNotifyPrune}, .count = static_cast<uint32_t>(ids.size())};
  const std::array<iovec, 2> parts{{{&message, sizeof message}, {ids.data(), ids.size() * sizeof(uint64_t)}}};
  message.header.len = static_cast<uint32_t>(parts[0].iov_len + parts[1].iov_len);
  return writev(fuse_session_fd(session), parts.data(), parts.size()) >= 0 || errno != EINVAL;
}

void FuseKernel::Store(const Node& node, std::span<char> contents) {
  fuse_bufvec bytes{.count = 1};
  bytes.buf[0] = {.size = contents.size(), .mem = contents.data()};
  fuse_lowlevel_notify_store(session_, NodeId(node), 0, &bytes, FUSE_BUF_NO_SPLICE);
}

}  // namespace cellfs
