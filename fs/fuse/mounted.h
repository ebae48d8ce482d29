#pragma once

#include <boost/intrusive/list.hpp>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "fs/fuse/fuse_kernel.h"
#include "fs/fuse/releases.h"
#include "fs/tree/tree.h"
#include "store/model/interruption.h"

namespace cellfs {

// What the callbacks of one mount reach through a request.
class Mounted {
 public:
  Mounted(Database& database, const TreeOptions& options);
  ~Mounted() { CloseHandles(false); }

  static Mounted& Of(fuse_req_t request) { return *static_cast<Mounted*>(fuse_req_userdata(request)); }

  [[nodiscard]] Node& NodeOf(fuse_ino_t id) const;
  static Handle& HandleOf(const fuse_file_info& file);
  // The kernel has the handle from here until TakeBack.
  void HandOut(std::unique_ptr<Handle> handle, fuse_file_info& file);
  std::unique_ptr<Handle> TakeBack(Handle& handle);
  // For those whose release never came. After an unmount, no descriptor is left, so they can be released.
  void CloseHandles(bool release);

  FuseKernel kernel;
  Tree tree;
  Releases releases{tree};
  std::atomic<bool> is_greeting = false;  // The next reply is the one to INIT.

 private:
  std::shared_ptr<DirectoryNode> root_;
  std::mutex mutex_;
  boost::intrusive::list<Handle> handles_;
};

// One request, from its arrival to its reply. The one place where an Error becomes an errno.
class Serving {
 public:
  enum class Lock : uint8_t { kNone, kShared, kAlone };

  // `name` is the entry of the node that the request is about, if any.
  Serving(fuse_req_t request, Request kind, fuse_ino_t node, std::string_view name = {});

  // Runs the action under the shape lock, and then tells the kernel what is stale. If it throws, this replies with
  // the errno and returns false; otherwise the reply is the caller's to send.
  template <typename Action>
  bool Run(Lock lock, const Action& action) {
    try {
      const Interruption interruption([this] { return ShouldGiveUp(); });
      mounted.releases.AwaitThoseBefore({kind_, node, name_, release_ ? &*release_ : nullptr});
      if (lock == Lock::kNone) {
        action();
      } else if (lock == Lock::kShared) {
        const std::shared_lock shape(mounted.tree.shape);
        action();
      } else {
        const std::lock_guard shape(mounted.tree.shape);
        action();
      }
    } catch (const std::exception& failure) {
      Fail(failure, lock);
      return false;
    }
    Finish(lock, false);
    return true;
  }

  // For a request whose reply is only success.
  template <typename Action>
  void RunAndReply(Lock lock, const Action& action) {
    if (Run(lock, action)) fuse_reply_err(request_, 0);
  }

  [[nodiscard]] DirectoryNode& directory() const { return static_cast<DirectoryNode&>(node); }

  Mounted& mounted;
  Node& node;
  Call call;

 private:
  [[nodiscard]] bool ShouldGiveUp() const;
  void Fail(const std::exception& failure, Lock lock);
  void Log(const Error& error);
  void Finish(Lock lock, bool failed);

  fuse_req_t request_;
  Request kind_;
  std::string_view name_;
  std::optional<Releases::Entry> release_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// The callbacks, whose user data is a Mounted.
const fuse_lowlevel_ops& Callbacks();
// How they reach the device.
const fuse_custom_io& DeviceCalls();

}  // namespace cellfs
