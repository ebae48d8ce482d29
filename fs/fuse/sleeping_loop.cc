#include <sys/epoll.h>

#include "fs/fuse/request_loop.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

// One idle thread at least sleeps on the device, so no request waits for another and no core is spent on polling.
// The turn is a one-shot event of the device, which the kernel hands to the thread that went to sleep last.
class SleepingLoop final : public RequestLoop {
 public:
  explicit SleepingLoop(fuse_session* session) : RequestLoop(session), events_(epoll_create1(EPOLL_CLOEXEC)) {
    if (!events_ || !Watch(EPOLL_CTL_ADD, device(), kOnce) || !Watch(EPOLL_CTL_ADD, stop_signal(), kOnce) ||
        !Watch(EPOLL_CTL_ADD, ended(), EPOLLIN)) {
      throw Error::FromErrno("watch", "the FUSE device");
    }
    AddThread();
  }
  ~SleepingLoop() override { Stop(); }

 private:
  static constexpr uint32_t kOnce = EPOLLIN | EPOLLONESHOT;

  bool Receive(fuse_buf& buffer) override {
    ++idle_;
    while (!ShouldEnd()) {
      epoll_event event{};
      if (epoll_wait(events_.get(), &event, 1, -1) != 1 || event.data.fd != device()) continue;
      const Reading reading = Read(buffer);
      if (reading == Reading::kEnded) break;
      if (reading == Reading::kRequest) {
        if (--idle_ == 0) AddThread();
        return true;
      }
      GiveUpTurn(0);
    }
    return false;
  }

  void GiveUpTurn(uint32_t /*opcode*/) override { Watch(EPOLL_CTL_MOD, device(), kOnce); }

  bool Watch(int operation, int fd, uint32_t events) {
    epoll_event event{.events = events, .data = {.fd = fd}};
    return epoll_ctl(events_.get(), operation, fd, &event) == 0;
  }

  Descriptor events_;
  std::atomic<unsigned> idle_ = 0;
};

}  // namespace

std::unique_ptr<RequestLoop> StartSleepingLoop(fuse_session* session) {
  return std::make_unique<SleepingLoop>(session);
}

}  // namespace cellfs
