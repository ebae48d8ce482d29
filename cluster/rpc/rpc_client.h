#pragma once

#include <memory>

#include "cluster/net/pool.h"
#include "cluster/rpc/channel.h"

namespace cellfs {

// Calls servers, and keeps the connections for later calls.
class RpcClient {
 public:
  explicit RpcClient(const Credential& credential) : tls_(credential) {}

 private:
  friend class RpcLine;

  std::unique_ptr<Channel> Connect(const Address& address);

  Tls tls_;
  Pool<Channel> pool_;
};

// One connection, for one call or for several that belong together. The server keeps a scan or an import with it.
//
// A call has no time limit. While it waits, the server is asked each second on another connection whether it is well,
// so a long scan or compaction goes on, and a server that hangs is given up within two seconds.
class RpcLine {
 public:
  RpcLine(RpcClient& rpc, Address address);
  RpcLine(RpcLine&&) = default;
  RpcLine& operator=(RpcLine&&) = delete;
  ~RpcLine();

  // The request, to be filled.
  Encoder& Begin() { return channel_->Begin(); }
  void Send();
  // The answer, which is valid until the next. Throws the server's error.
  Decoder Receive();
  // Throws unless the server says within a second that it is well.
  void Ping();

  // The server keeps something for this connection, so it must end with this object.
  void set_occupied(bool occupied) { occupied_ = occupied; }
  [[nodiscard]] const Address& address() const { return address_; }

 private:
  void Probe() const;

  RpcClient& rpc_;
  Address address_;
  std::unique_ptr<Channel> channel_;
  bool awaits_answer_ = false;
  bool occupied_ = false;
};

}  // namespace cellfs
