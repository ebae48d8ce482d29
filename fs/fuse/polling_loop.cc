#include <linux/fuse.h>
#include <poll.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <optional>

#include "fs/fuse/request_loop.h"

namespace cellfs {
namespace {

using std::chrono::microseconds;

// The next request of a busy client comes within this, and going to sleep for it would double the round trip.
constexpr microseconds kSpin(100);
constexpr microseconds kWatchInterval(500);

bool IsReadable(int fd) {
  pollfd event{fd, POLLIN, 0};
  return poll(&event, 1, 0) > 0;
}

// A thread that has served a request mostly takes the turn again without anyone having been woken. A watcher takes
// over when a request is slow, or when more are waiting and there are cores to serve them.
class PollingLoop final : public RequestLoop {
 public:
  explicit PollingLoop(fuse_session* session) : RequestLoop(session) { AddThread(); }
  ~PollingLoop() override { Stop(); }

 private:
  bool Receive(fuse_buf& buffer) override {
    // A new thread is there to watch, even if the turn happens to be free.
    static thread_local bool is_new = true;
    const bool has_turn = !std::exchange(is_new, false) && !turn_taken_.exchange(true, std::memory_order_acquire);
    if (!has_turn && !WatchForTurn()) return false;
    std::optional<std::chrono::steady_clock::time_point> spin_until;
    while (!ShouldEnd()) {
      if (const Reading reading = Read(buffer); reading != Reading::kNothing) return reading == Reading::kRequest;
      const auto now = std::chrono::steady_clock::now();
      if (!spin_until) spin_until = now + kSpin;
      // A thread that is serving a request has better use for the core.
      if (now >= *spin_until || !HasSpareCore()) Sleep();
    }
    return false;
  }

  void GiveUpTurn(uint32_t opcode) override {
    received_.store(received_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    turn_taken_.store(false, std::memory_order_release);
    if (opcode != FUSE_FSYNC && opcode != FUSE_FSYNCDIR) return;
    // So that syncs can share one.
    const std::lock_guard lock(mutex_);
    urgent_ = true;
    for_watcher_.notify_one();
  }

  void WakeAll() override {
    const std::lock_guard lock(mutex_);
    for_watcher_.notify_all();
    for_spares_.notify_all();
  }

  [[nodiscard]] bool HasSpareCore() const { return busy() + 1 < cores_; }

  bool WatchForTurn() {
    std::unique_lock lock(mutex_);
    ++spares_;
    for_spares_.wait(lock, [this] { return !has_watcher_ || over(); });
    --spares_;
    has_watcher_ = true;
    while (!over()) {
      const uint64_t received = received_;
      for_watcher_.wait(lock, [this] { return !asleep_ || over(); });
      for_watcher_.wait_for(lock, kWatchInterval, [this] { return urgent_ || over(); });
      const bool needed =
          std::exchange(urgent_, false) || received == received_ || (HasSpareCore() && IsReadable(device()));
      if (!needed || over() || turn_taken_.exchange(true, std::memory_order_acquire)) continue;
      has_watcher_ = false;
      if (spares_ > 0) {
        for_spares_.notify_one();
      } else {
        AddThread();
      }
      return true;
    }
    return false;
  }

  void Sleep() {
    const auto set_asleep = [this](bool asleep) {
      const std::lock_guard lock(mutex_);
      asleep_ = asleep;
      if (!asleep) for_watcher_.notify_one();
    };
    std::array<pollfd, 2> events{{{device(), POLLIN, 0}, {stop_signal(), POLLIN, 0}}};
    // A short wait first, which spares the watcher from being woken at each pause of a client.
    constexpr int kShortWaitMs = 10;
    if (poll(events.data(), 1, kShortWaitMs) > 0 || stopping()) return;
    set_asleep(true);
    poll(events.data(), events.size(), -1);
    set_asleep(false);
  }

  const unsigned cores_ = std::thread::hardware_concurrency();
  std::atomic<bool> turn_taken_ = false;
  std::atomic<uint64_t> received_ = 0;

  std::mutex mutex_;
  std::condition_variable for_watcher_;
  std::condition_variable for_spares_;
  bool has_watcher_ = false;
  bool asleep_ = false;  // The thread with the turn is, so there is nothing to watch.
  bool urgent_ = false;  // The last request is of a kind that is slow.
  size_t spares_ = 0;
};

}  // namespace

std::unique_ptr<RequestLoop> StartPollingLoop(fuse_session* session) { return std::make_unique<PollingLoop>(session); }

}  // namespace cellfs
