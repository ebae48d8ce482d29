#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cluster/hbase/hbase.h"
#include "cluster/hbase/wire/connection.h"
#include "cluster/net/pool.h"

namespace cellfs::hbase {

enum class Service : uint8_t { kClient, kAdmin, kMaster, kRegistry };

// A server that stalls gets no longer than this for a call that can be repeated, perhaps at another server.
Deadline ForOneAttempt(Deadline deadline);

// The way to the servers of one cluster. A function with a deadline makes one attempt, and may throw a passing fault.
class Servers {
 public:
  // Throws quickly, with the cause, unless one of the masters answers.
  explicit Servers(const HBaseOptions& options);

  Reply Call(const Address& server, Service service, std::string_view method, const Message& request, Deadline deadline,
             std::string_view cells = {});
  // At the active one.
  Reply CallMaster(std::string_view method, const Message& request, Deadline deadline);
  // The same until it succeeds.
  Reply AskMaster(std::string_view method, const Message& request) {
    return Retry(patience_, [&](Deadline deadline) { return CallMaster(method, request, deadline); });
  }
  Address FindMeta(Deadline deadline);

  [[nodiscard]] Duration patience() const { return patience_; }
  [[nodiscard]] std::vector<Metric> Metrics() const;

 private:
  static constexpr std::array<std::string_view, 4> kCounted = {"Get", "Multi", "Scan", "other"};

  std::unique_ptr<Connection> Connect(const Address& server, Service service, Deadline deadline);
  // The server that one of the registries names.
  template <typename Pick>
  Address AskRegistries(std::string_view method, Deadline deadline, const Pick& pick);
  void AddRegistry(const Address& address);

  std::string user_;
  Duration patience_;
  std::array<Pool<Connection>, 4> pools_;  // By service.
  std::array<std::atomic<uint64_t>, kCounted.size()> calls_{};

  std::mutex mutex_;
  std::vector<Address> registries_;  // One that fails goes to the back.
  std::optional<Address> master_;
};

}  // namespace cellfs::hbase
