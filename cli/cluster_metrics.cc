#include "cli/cluster_metrics.h"

#include <httplib.h>

#include "fs/records/metrics_text.h"
#include "store/model/error.h"

namespace cellfs {

MetricsEndpoint::MetricsEndpoint(Address address)
    : http_(std::make_unique<httplib::Server>()), address_(std::move(address)) {
  // The library's default would let two servers share a port.
  http_->set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  http_->set_payload_max_length(0);
  http_->set_keep_alive_max_count(1);
  const int port = address_.port == 0
                       ? http_->bind_to_any_port(address_.host)
                       : static_cast<int>(http_->bind_to_port(address_.host, address_.port)) * address_.port;
  if (port <= 0) throw Error::FromErrno("offer metrics on", address_.ToString());
  address_.port = static_cast<uint16_t>(port);
}

MetricsEndpoint::~MetricsEndpoint() = default;

std::jthread MetricsEndpoint::Serve(std::function<std::vector<Metric>()> measure) {
  http_->Get("/metrics", [measure = std::move(measure)](const httplib::Request&, httplib::Response& response) {
    response.set_content(PrometheusText(measure()), "text/plain; version=0.0.4");
  });
  std::jthread thread([this](const std::stop_token& stop) {
    const std::stop_callback end(stop, [this] { http_->stop(); });
    http_->listen_after_bind();
  });
  // Until then it would not notice being stopped.
  while (!http_->is_running()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return thread;
}

}  // namespace cellfs
