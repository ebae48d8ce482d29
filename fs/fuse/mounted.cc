#include "fs/fuse/mounted.h"

#include <syslog.h>

#include <algorithm>

#include "fs/fuse/request_loop.h"
#include "fs/nodes/catalog_nodes.h"
#include "fs/tree/process.h"

namespace cellfs {

Mounted::Mounted(Database& database, const TreeOptions& options) : tree(database, kernel, options), root_(MakeRoot()) {}

Node& Mounted::NodeOf(fuse_ino_t id) const {
  return id == FUSE_ROOT_ID ? *root_ : *reinterpret_cast<Node*>(id);  // NOLINT(performance-no-int-to-ptr)
}

Handle& Mounted::HandleOf(const fuse_file_info& file) {
  return *reinterpret_cast<Handle*>(file.fh);  // NOLINT(performance-no-int-to-ptr)
}

void Mounted::HandOut(std::unique_ptr<Handle> handle, fuse_file_info& file) {
  file.fh = reinterpret_cast<uint64_t>(handle.get());
  const std::lock_guard lock(mutex_);
  handles_.push_back(*handle.release());
}

std::unique_ptr<Handle> Mounted::TakeBack(Handle& handle) {
  const std::lock_guard lock(mutex_);
  handles_.erase(handles_.iterator_to(handle));
  return std::unique_ptr<Handle>(&handle);
}

void Mounted::CloseHandles(bool release) {
  while (!handles_.empty()) {
    const auto handle = TakeBack(handles_.front());
    Call call{tree};
    try {
      if (release) handle->Release(call);
    } catch (const Error& error) {
      // No caller is left to tell, and the others and the store must still be closed.
      syslog(LOG_WARNING, "a file that was still open could not be stored: %s", error.what());
    }
  }
}

Serving::Serving(fuse_req_t request, Request kind, fuse_ino_t node, std::string_view name)
    : mounted(Mounted::Of(request)),
      node(mounted.NodeOf(node)),
      call{mounted.tree},
      request_(request),
      kind_(kind),
      name_(name) {
  const fuse_ctx& context = *fuse_req_ctx(request);
  call.caller = {{context.uid, context.gid}, context.pid};
  if (kind != Request::kRelease) return;
  release_.emplace(mounted.releases, this->node);
  RequestLoop::PassTurn();
}

// The kernel's interrupts are no guide: it sends one for the first signal only, harmless or not, and none for the
// closes of a process that is already exiting.
bool Serving::ShouldGiveUp() const {
  using std::chrono::milliseconds;
  // What a killed process wrote is still committed, unless the store is away.
  const milliseconds patience(kind_ == Request::kFlush ? 1000 : 50);
  return call.caller.thread != 0 && std::chrono::steady_clock::now() - start_ > patience &&
         IsBeingKilled(call.caller.thread);
}

void Serving::Fail(const std::exception& failure, Lock lock) {
  const auto* known = dynamic_cast<const Error*>(&failure);
  const Error error = known ? *known : Error(Fault::kIo, "unexpected fault: {}", failure.what());
  // The kernel tries again after ESTALE, and the caller never sees it.
  if (error.fault() != Fault::kStale) Log(error);
  Finish(lock, true);
  fuse_reply_err(request_, static_cast<int>(error.fault()));
}

void Serving::Log(const Error& error) {
  std::shared_lock shape(mounted.tree.shape, std::try_to_lock);
  // It may be a rename that the caller has given up waiting for.
  if (!shape && error.fault() == Fault::kInterrupted) return;
  if (!shape) shape.lock();
  const std::string path = node.Path() + (name_.empty() && node.parent() ? "" : "/") + std::string(name_);
  // A release comes from no user.
  const uid_t user = kind_ == Request::kRelease ? mounted.tree.options.mounter.uid : call.caller.uid;
  mounted.tree.errors.Add(user, NameOf(kind_), path, error);
}

void Serving::Finish(Lock lock, bool failed) {
  // Dropping pages can wait for a read, which must then be served.
  if (std::ranges::any_of(call.stale, &Call::Stale::contents)) release_.reset();
  if (!call.stale.empty()) mounted.tree.Invalidate(call, lock == Lock::kNone);
  release_.reset();
  mounted.tree.stats.Add(kind_, std::chrono::steady_clock::now() - start_, failed);
}

}  // namespace cellfs
