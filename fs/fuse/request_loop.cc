#include "fs/fuse/request_loop.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/eventfd.h>

#include <cstdlib>
#include <cstring>
#include <system_error>

#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr size_t kMostThreads = 1024;

// The loop whose turn this thread has kept for a release.
RequestLoop*& KeptTurn() {
  static thread_local RequestLoop* loop = nullptr;
  return loop;
}

}  // namespace

RequestLoop::RequestLoop(fuse_session* session)
    : session_(session), stop_signal_(eventfd(0, EFD_CLOEXEC)), ended_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_signal_ || !ended_ || fcntl(device(), F_SETFL, O_NONBLOCK) != 0) {
    throw Error::FromErrno("set up", "the FUSE device");
  }
}

void RequestLoop::PassTurn() {
  if (KeptTurn()) std::exchange(KeptTurn(), nullptr)->GiveUpTurn(FUSE_RELEASE);
}

void RequestLoop::AddThread() {
  const std::lock_guard lock(mutex_);
  if (over_ || threads_.size() >= kMostThreads) return;
  try {
    threads_.emplace_back([this] { Work(); });
  } catch (const std::system_error&) {
    // At the system's limit, those that there are take turns.
    if (threads_.empty()) throw;
  }
}

void RequestLoop::Stop() {
  stopping_ = true;
  eventfd_write(stop_signal_.get(), 1);
  over_.wait(false);
  std::unique_lock lock(mutex_);
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

RequestLoop::Reading RequestLoop::Read(fuse_buf& buffer) {
  const int size = fuse_session_receive_buf(session_, &buffer);
  if (size > 0) return Reading::kRequest;
  return size == -EAGAIN || size == -EINTR ? Reading::kNothing : Reading::kEnded;
}

void RequestLoop::Work() {
  pthread_setname_np(pthread_self(), "cellfs-fuse");
  fuse_buf buffer{};
  while (Receive(buffer)) {
    fuse_in_header header{};
    std::memcpy(&header, buffer.mem, sizeof header);
    ++busy_;
    if (header.opcode == FUSE_RELEASE) {
      KeptTurn() = this;
    } else {
      GiveUpTurn(header.opcode);
    }
    fuse_session_process_buf(session_, &buffer);
    PassTurn();
    --busy_;
  }
  End();
  std::free(buffer.mem);  // NOLINT(cppcoreguidelines-no-malloc): libfuse allocated it
}

void RequestLoop::End() {
  over_ = true;
  over_.notify_all();
  eventfd_write(ended_.get(), 1);
  WakeAll();
}

}  // namespace cellfs
