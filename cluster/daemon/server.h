#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>

#include "cluster/zookeeper/registry.h"
#include "store/model/metric.h"

namespace cellfs {

struct ServerOptions {
  ZooKeeperPath zookeeper;
  std::string root;
  Address listen{"127.0.0.1", 0};
  Address metrics;  // Where its metrics are offered, for others to find.
  Duration session_timeout = std::chrono::seconds(6);
  uint64_t memory = 512 << 20;
  // Every write waits until it is on disk.
  bool sync = false;
  // A master recovers a dead server's regions even if its log is damaged, without the writes that are lost.
  bool skip_damage = false;
  std::optional<std::filesystem::path> credential;  // If it is not in its usual place.
  std::function<void(std::string_view line)> log;
};

// A master or a region server.
class Server {
 public:
  virtual ~Server() = default;

  // Serves until it is asked to stop. It waits out whatever may pass, and throws only what a person must mend.
  virtual void Run(const std::stop_token& stop) = 0;
  // For any thread.
  virtual std::vector<Metric> Metrics() = 0;
};

// False if it was cut short.
bool Pause(const std::stop_token& stop, Duration span);

// The address at which others reach a listener.
Address Advertised(Address listening);

// Logs a lasting trouble once.
class TroubleLog {
 public:
  explicit TroubleLog(std::function<void(std::string_view)> log) : log_(std::move(log)) {}

  void Note(const std::string& trouble) {
    if (std::exchange(last_, trouble) != trouble) log_(trouble);
  }
  void Clear() { last_.clear(); }

 private:
  std::function<void(std::string_view)> log_;
  std::string last_;
};

}  // namespace cellfs
