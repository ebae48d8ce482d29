#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cluster/net/address.h"

namespace cellfs {

// Connections that wait for their next call. Each carries one call at a time, so a caller never waits for another's,
// and no thread stands between it and its socket. One that fails is simply not given back.
template <typename Connection>
class Pool {
 public:
  // Null if none is idle.
  std::unique_ptr<Connection> Take(const Address& address) {
    const std::lock_guard lock(mutex_);
    const auto found = idle_.find(address);
    if (found == idle_.end() || found->second.empty()) return nullptr;
    auto connection = std::move(found->second.back());
    found->second.pop_back();
    return connection;
  }

  void GiveBack(const Address& address, std::unique_ptr<Connection> connection) {
    constexpr size_t kMostIdle = 32;
    const std::lock_guard lock(mutex_);
    auto& idle = idle_[address];
    if (idle.size() < kMostIdle) idle.push_back(std::move(connection));
  }

  // After one has failed, the others to that server are likely to.
  void Drop(const Address& address) {
    const std::lock_guard lock(mutex_);
    idle_.erase(address);
  }

 private:
  std::mutex mutex_;
  std::map<Address, std::vector<std::unique_ptr<Connection>>> idle_;
};

}  // namespace cellfs
