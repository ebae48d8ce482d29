#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/net/address.h"
#include "store/model/cell.h"

namespace cellfs {

// Where a cluster keeps its nodes: HOST:PORT[,HOST:PORT...]/PATH.
struct ZooKeeperPath {
  std::vector<Address> servers;
  std::string path;

  static ZooKeeperPath Parse(std::string_view text);
  [[nodiscard]] std::string ToString() const;
};

enum class Role : uint8_t { kMaster, kRegionServer };

// A server that is alive, as far as ZooKeeper knows.
struct Member {
  std::string name;  // Of letters, digits and dashes. No other server has ever had it.
  Address address;
  Address metrics;
  std::string cluster;  // The id that its root records.

  // What the name of its node begins with.
  [[nodiscard]] std::string Label() const;
  // None for a node that is not ours.
  static std::optional<Member> OfNode(const std::string& node);

  bool operator==(const Member&) const = default;
};

// Who is alive and who leads. All that ZooKeeper holds of a cluster is the list of its members, open only to those who
// know the secret, so wiping it loses nothing. When a session has expired, the next call begins another.
//
// Any thread may call any function. No call takes longer than about a second: while ZooKeeper cannot be reached it
// throws kDisconnected. A wrong secret gives kDenied.
class Registry {
 public:
  // Does not wait for a connection.
  static std::unique_ptr<Registry> Open(const ZooKeeperPath& where, const std::string& secret,
                                        std::chrono::milliseconds session_timeout);
  // Ends the session.
  virtual ~Registry() = default;

  // In the order in which they joined, so the first master leads. Empty if the path does not exist.
  virtual std::vector<Member> Members(Role role) = 0;

  // Sees to it that this process is listed as `self` and as nothing else, also after its session has expired or
  // ZooKeeper was wiped. Returns ZooKeeper's time at some moment during the call. Meant to be called every second or
  // so.
  virtual Timestamp Attend(Role role, const Member& self) = 0;
  virtual void Leave() = 0;
  // Takes off the list a server that is known to be dead, ahead of its session's end.
  virtual void Evict(Role role, const std::string& name) = 0;
};

}  // namespace cellfs
