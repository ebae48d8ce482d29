#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "fs/fuse/libfuse.h"
#include "store/model/descriptor.h"

namespace cellfs {

// Serves the kernel's requests on as many threads as they keep busy.
//
// One thread at a time has the turn to read the device, and gives it up when it begins to serve what it has read.
// Subclasses decide who has it next. A release keeps the turn until it is among the mount's Releases, so that no later
// request can overtake it unawares.
class RequestLoop {
 public:
  virtual ~RequestLoop() = default;

  // Becomes readable when the kernel has ended the connection.
  [[nodiscard]] int ended() const { return ended_.get(); }

  // Lets later requests begin. For the thread that is serving a release.
  static void PassTurn();

 protected:
  enum class Reading : uint8_t { kRequest, kNothing, kEnded };

  explicit RequestLoop(fuse_session* session);

  // Waits for the turn and then for a request. False when there will be no more.
  virtual bool Receive(fuse_buf& buffer) = 0;
  virtual void GiveUpTurn(uint32_t opcode) = 0;
  // Once `over`, no thread may go on waiting in Receive.
  virtual void WakeAll() {}

  void AddThread();
  // For the subclass's destructor. Goes on serving until no request is under way, since one may wait for another.
  void Stop();
  Reading Read(fuse_buf& buffer);

  [[nodiscard]] int device() const { return fuse_session_fd(session_); }
  // Becomes readable at Stop.
  [[nodiscard]] int stop_signal() const { return stop_signal_.get(); }
  [[nodiscard]] bool stopping() const { return stopping_; }
  [[nodiscard]] bool over() const { return over_; }
  [[nodiscard]] bool ShouldEnd() const { return over_ || (stopping_ && busy_ == 0); }
  // How many threads are serving a request.
  [[nodiscard]] unsigned busy() const { return busy_; }

 private:
  void Work();
  void End();

  fuse_session* session_;
  Descriptor stop_signal_;
  Descriptor ended_;
  std::atomic<unsigned> busy_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> over_ = false;

  std::mutex mutex_;
  std::vector<std::thread> threads_;
};

// For requests that mostly take less time than waking a thread does.
std::unique_ptr<RequestLoop> StartPollingLoop(fuse_session* session);
// For requests that mostly wait on a network.
std::unique_ptr<RequestLoop> StartSleepingLoop(fuse_session* session);

}  // namespace cellfs
