#pragma once

#include <atomic>
#include <mutex>

#include "cluster/net/retry.h"
#include "cluster/protocol/envelope.h"
#include "cluster/protocol/master_calls.h"
#include "cluster/zookeeper/registry.h"

namespace cellfs {

// Finds the leading master through ZooKeeper, and remembers it while it answers.
class MasterCaller {
 public:
  MasterCaller(RpcClient& rpc, Registry& registry) : rpc_(rpc), registry_(registry) {}

  // One attempt, on a line to the master.
  template <typename Attempt>
  auto Visit(const Attempt& attempt) {
    try {
      return attempt(RpcLine(rpc_, Find()));
    } catch (const Error& error) {
      if (IsPassing(error)) doubted_ = true;
      throw;
    }
  }

  template <typename Call>
  typename Call::Answer Try(const Call& call) {
    return Visit([&](RpcLine line) { return Ask<master_call::Any>(line, call); });
  }

 private:
  Address Find();

  RpcClient& rpc_;
  Registry& registry_;
  std::atomic<bool> doubted_ = true;
  std::mutex mutex_;
  std::optional<Address> known_;
};

}  // namespace cellfs
