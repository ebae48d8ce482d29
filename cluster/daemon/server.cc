#include "cluster/daemon/server.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <condition_variable>

namespace cellfs {

bool Pause(const std::stop_token& stop, Duration span) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, span, [] { return false; });
  return !stop.stop_requested();
}

Address Advertised(Address listening) {
  if (listening.host == "0.0.0.0" || listening.host == "::") {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), HOST_NAME_MAX);
    listening.host = name.data();
  }
  return listening;
}

}  // namespace cellfs
