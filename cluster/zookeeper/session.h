#pragma once

#include <zookeeper/zookeeper.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cluster/net/deadline.h"
#include "store/model/cell.h"

namespace cellfs {

// One session with ZooKeeper. The nodes that it creates are open only to those who know the secret.
// A call throws kDisconnected at its deadline, and may still be carried out afterwards.
class ZooKeeperSession {
 public:
  ZooKeeperSession(std::string servers, const std::string& secret, std::chrono::milliseconds timeout);
  ZooKeeperSession(const ZooKeeperSession&) = delete;
  ZooKeeperSession& operator=(const ZooKeeperSession&) = delete;
  ~ZooKeeperSession();

  // It has expired, or has been without a connection for longer than its timeout. It may never be told that it has
  // expired: a server that was wiped hangs up on clients that have seen more than it has.
  [[nodiscard]] bool IsOver() const;

  // Empty if there is no such node.
  std::vector<std::string> Children(const std::string& path, Deadline deadline);
  // With its parents. One that is there already is closed to strangers.
  void MakeFolder(const std::string& path, Deadline deadline);
  // Creates a node that ends with the session. Returns its path: the prefix and the next number of its folder.
  std::string CreateNumbered(const std::string& prefix, Deadline deadline);
  // Returns ZooKeeper's time of the change, or none if there is no such node.
  std::optional<Timestamp> Touch(const std::string& path, Deadline deadline);
  // One that is already gone is no fault.
  void Remove(const std::string& path, Deadline deadline);

 private:
  struct Reply;
  static void OnEvent(zhandle_t* handle, int type, int state, const char* path, void* session);

  void AwaitLogin(const std::string& path, Deadline deadline);
  // `start` is given the context for one of Reply's completions. Any code but ZOK and those `expected` throws.
  template <typename Start>
  Reply Call(const std::string& path, std::initializer_list<int> expected, Deadline deadline, const Start& start);
  // False if it was there.
  bool CreateWithParents(const std::string& path, Deadline deadline);

  std::string servers_;
  std::string login_;
  std::chrono::milliseconds timeout_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Deadline> disconnected_since_ = SteadyClock::now();
  bool expired_ = false;
  bool logged_in_ = false;

  zhandle_t* handle_ = nullptr;
};

}  // namespace cellfs
