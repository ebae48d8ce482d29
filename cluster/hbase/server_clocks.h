#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "cluster/hbase/servers.h"
#include "cluster/hbase/wire/key_value.h"

namespace cellfs::hbase {

struct ServerTime {
  Millis now = 0;
  Millis lag = 0;  // How much later it may be.
  // It follows from a timestamp that the server gave, and is never ahead. Otherwise it may be seconds off.
  bool exact = false;

  [[nodiscard]] bool IsFuture(Millis time) const { return time > now + lag; }
  // A write waits for a timestamp that is a little ahead, and fails for one that is further.
  [[nodiscard]] bool IsFarAhead(Millis time) const { return time > now + lag + 1000; }
};

// What time it is at each region server, which no call tells. It decides what counts as dated in the future, and is
// never the timestamp of a put.
class ServerClocks {
 public:
  explicit ServerClocks(Servers& servers) : servers_(servers) {}

  ServerTime Read(const Address& server);
  // The server used this time in a call that has just returned.
  void Learn(const Address& server, Millis time, SteadyClock::time_point sent);

 private:
  struct Sample {
    ServerTime time;
    SteadyClock::time_point taken;
    Timestamp local = 0;

    // None once it is too old, or this machine has slept.
    [[nodiscard]] std::optional<ServerTime> Now(Duration oldest) const;
  };

  Millis Guess(const Address& server);

  Servers& servers_;
  std::mutex mutex_;
  std::map<Address, Sample> samples_;
};

}  // namespace cellfs::hbase
