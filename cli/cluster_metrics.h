#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "cluster/net/address.h"
#include "store/model/metric.h"

namespace httplib {
class Server;
}

namespace cellfs {

// Where Prometheus reads a server's /metrics.
class MetricsEndpoint {
 public:
  // Port 0 takes a free one.
  explicit MetricsEndpoint(Address address);
  ~MetricsEndpoint();

  [[nodiscard]] const Address& address() const { return address_; }
  // For as long as the thread lives.
  [[nodiscard]] std::jthread Serve(std::function<std::vector<Metric>()> measure);

 private:
  std::unique_ptr<httplib::Server> http_;
  Address address_;
};

}  // namespace cellfs
