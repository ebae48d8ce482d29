#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "fs/fuse/libfuse.h"
#include "store/model/descriptor.h"

namespace cellfs {

// Serves the kernel's requests on as many threads as they keep busy.
//
// One thread at a time has the turn to read the device. It gives that up while it serves a request, and mostly takes it
// again without anyone having been woken, since waking a thread costs more than a usual request. A watcher takes over
// when a request is slow, or when more are waiting and there are cores to serve them.
//
// A release keeps the turn until it has taken effect. The kernel sends it after close has returned, and this is what
// orders it before everything that the closing process does next.
class RequestLoop {
 public:
  explicit RequestLoop(fuse_session* session);
  ~RequestLoop() { Stop(); }

  // Becomes readable when the kernel has ended the connection.
  [[nodiscard]] int ended() const { return ended_.get(); }
  // Goes on serving until no request is under way, since one may be waiting for another.
  void Stop();

  // Lets later requests begin. For the thread that is serving one.
  static void PassTurn();

 private:
  void Work();
  bool TakeTurn();
  bool WatchForTurn();
  // False when there will be no more.
  bool Receive(fuse_buf& buffer);
  void Sleep();
  void End();

  fuse_session* session_;
  int device_;
  const unsigned cores_;
  Descriptor wake_;
  Descriptor ended_;
  std::atomic<bool> turn_taken_ = false;
  std::atomic<uint64_t> received_ = 0;
  std::atomic<int> busy_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> over_ = false;

  std::mutex mutex_;
  std::condition_variable for_watcher_;
  std::condition_variable for_spares_;
  bool has_watcher_ = false;
  bool asleep_ = false;  // The thread with the turn is, so there is nothing to watch.
  bool urgent_ = false;  // The last request is of a kind that is slow.
  size_t spares_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace cellfs
