#pragma once

#include "cluster/net/deadline.h"
#include "store/model/error.h"

namespace cellfs {

// How long a client goes on trying while a cluster does not answer.
inline constexpr std::chrono::seconds kUsualPatience{30};

// Whether another attempt, perhaps at another server, may go better.
bool IsPassing(const Error& error);

// The pauses between the attempts of one call. The first is none, since a move is mostly over by the time it is met.
class Backoff {
 public:
  explicit Backoff(SteadyClock::duration patience) : patience_(patience), deadline_(Within(patience)) {}

  // Waits before the next attempt. Throws the error unless it is passing, and kTimedOut once patience has run out.
  void After(const Error& error);
  [[nodiscard]] Deadline deadline() const { return deadline_; }

 private:
  SteadyClock::duration patience_;
  Deadline deadline_;
  std::chrono::milliseconds pause_{0};
};

// Calls `attempt` with the deadline until it returns, or fails for good.
template <typename Attempt>
auto Retry(SteadyClock::duration patience, const Attempt& attempt) {
  for (Backoff backoff(patience);;) {
    try {
      return attempt(backoff.deadline());
    } catch (const Error& error) {
      backoff.After(error);
    }
  }
}

}  // namespace cellfs
