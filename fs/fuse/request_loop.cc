#include "fs/fuse/request_loop.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "store/model/error.h"

namespace cellfs {
namespace {

using std::chrono::microseconds;

// The next request of a busy client comes within this, and going to sleep for it would double the round trip.
constexpr microseconds kSpin(100);
constexpr microseconds kWatchInterval(500);
constexpr size_t kMostThreads = 1024;

thread_local std::atomic<bool>* held_turn = nullptr;

bool IsReadable(int fd) {
  pollfd event{fd, POLLIN, 0};
  return poll(&event, 1, 0) > 0;
}

}  // namespace

RequestLoop::RequestLoop(fuse_session* session)
    : session_(session),
      device_(fuse_session_fd(session)),
      cores_(std::thread::hardware_concurrency()),
      wake_(eventfd(0, EFD_CLOEXEC)),
      ended_(eventfd(0, EFD_CLOEXEC)) {
  if (!wake_ || !ended_ || fcntl(device_, F_SETFL, O_NONBLOCK) != 0)
    throw Error::FromErrno("set up", "the FUSE device");
  const std::lock_guard lock(mutex_);
  for (int thread = 0; thread < 2; ++thread) threads_.emplace_back([this] { Work(); });
}

void RequestLoop::Stop() {
  stopping_ = true;
  eventfd_write(wake_.get(), 1);
  std::unique_lock lock(mutex_);
  for_spares_.wait(lock, [this] { return over_.load(); });
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

void RequestLoop::PassTurn() {
  if (held_turn) std::exchange(held_turn, nullptr)->store(false, std::memory_order_release);
}

void RequestLoop::Work() {
  pthread_setname_np(pthread_self(), "cellfs-fuse");
  fuse_buf buffer{};
  while (TakeTurn() && Receive(buffer)) {
    fuse_in_header header{};
    std::memcpy(&header, buffer.mem, sizeof header);
    ++busy_;
    received_.store(received_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    held_turn = &turn_taken_;
    if (header.opcode != FUSE_RELEASE) PassTurn();
    if (header.opcode == FUSE_FSYNC || header.opcode == FUSE_FSYNCDIR) {
      // So that syncs can share one.
      const std::lock_guard lock(mutex_);
      urgent_ = true;
      for_watcher_.notify_one();
    }
    fuse_session_process_buf(session_, &buffer);
    PassTurn();
    --busy_;
  }
  End();
  std::free(buffer.mem);  // NOLINT(cppcoreguidelines-no-malloc): libfuse allocated it
}

bool RequestLoop::TakeTurn() { return !turn_taken_.exchange(true, std::memory_order_acquire) || WatchForTurn(); }

bool RequestLoop::WatchForTurn() {
  std::unique_lock lock(mutex_);
  ++spares_;
  for_spares_.wait(lock, [this] { return !has_watcher_ || over_; });
  --spares_;
  has_watcher_ = true;
  while (!over_) {
    const uint64_t received = received_;
    for_watcher_.wait(lock, [this] { return !asleep_ || over_; });
    for_watcher_.wait_for(lock, kWatchInterval, [this] { return urgent_ || over_; });
    const bool needed = std::exchange(urgent_, false) || received == received_ ||
                        (std::cmp_less(busy_ + 1, cores_) && IsReadable(device_));
    if (!needed || over_ || turn_taken_.exchange(true, std::memory_order_acquire)) continue;
    has_watcher_ = false;
    if (spares_ > 0) {
      for_spares_.notify_all();
    } else if (threads_.size() < kMostThreads) {
      threads_.emplace_back([this] { Work(); });
    }
    return true;
  }
  return false;
}

bool RequestLoop::Receive(fuse_buf& buffer) {
  std::optional<std::chrono::steady_clock::time_point> spin_until;
  while (!over_ && (!stopping_ || busy_ > 0)) {
    const int size = fuse_session_receive_buf(session_, &buffer);
    if (size > 0) return true;
    if (size != -EAGAIN && size != -EINTR) return false;
    const auto now = std::chrono::steady_clock::now();
    if (!spin_until) spin_until = now + kSpin;
    // A thread that is serving a request has better use for the core.
    if (now >= *spin_until || std::cmp_greater_equal(busy_ + 1, cores_)) Sleep();
  }
  return false;
}

void RequestLoop::Sleep() {
  const auto set_asleep = [this](bool asleep) {
    const std::lock_guard lock(mutex_);
    asleep_ = asleep;
    if (!asleep) for_watcher_.notify_one();
  };
  std::array<pollfd, 2> events{{{device_, POLLIN, 0}, {wake_.get(), POLLIN, 0}}};
  // A short wait first, which spares the watcher from being woken at each pause of a client.
  constexpr int kShortWaitMs = 10;
  if (poll(events.data(), 1, kShortWaitMs) > 0 || stopping_) return;
  set_asleep(true);
  poll(events.data(), events.size(), -1);
  set_asleep(false);
}

void RequestLoop::End() {
  const std::lock_guard lock(mutex_);
  over_ = true;
  eventfd_write(ended_.get(), 1);
  for_watcher_.notify_all();
  for_spares_.notify_all();
}

}  // namespace cellfs
