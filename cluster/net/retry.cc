#include "cluster/net/retry.h"

#include <algorithm>
#include <thread>

#include "store/model/interruption.h"

namespace cellfs {

bool IsPassing(const Error& error) {
  using enum Fault;
  const Fault fault = error.fault();
  return fault == kDisconnected || fault == kMoved || fault == kRefused || fault == kTryAgain;
}

void Backoff::After(const Error& error) {
  if (!IsPassing(error)) throw error;
  if (Within(pause_) >= deadline_) {
    throw Error(Fault::kTimedOut, "gave up after {} s: {}", std::chrono::duration<double>(patience_).count(),
                error.what())
        .WithRemedy("see that the servers are up; a write may or may not have happened");
  }
  std::this_thread::sleep_for(pause_);
  Interruption::Check();
  pause_ = std::clamp(pause_ * 2, std::chrono::milliseconds(2), std::chrono::milliseconds(100));
}

}  // namespace cellfs
