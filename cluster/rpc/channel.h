#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cluster/net/socket.h"
#include "cluster/rpc/credential.h"
#include "store/format/coding.h"

struct ssl_st;
struct ssl_ctx_st;

namespace cellfs {

inline constexpr size_t kLargestMessage = 256 << 20;

struct FreeTls {
  void operator()(ssl_st* connection) const;
  void operator()(ssl_ctx_st* context) const;
};

// TLS 1.3 under a key from the credential. Each side proves that it has the key, and no certificates are needed.
class Tls {
 public:
  explicit Tls(const Credential& credential);
  Tls(Tls&&) = delete;

 private:
  friend class Channel;

  std::string key_;
  std::unique_ptr<ssl_ctx_st, FreeTls> context_;
};

// An authenticated connection that carries messages, each behind its u32 size. After a failure it is of no use.
class Channel {
 public:
  enum class Side : bool { kCaller, kServer };
  // Called after each second without progress. It throws to give up.
  using Stalled = std::function<void()>;

  Channel(Socket socket, const Tls& tls, Side side);

  // kDenied if the other side has another credential.
  void Handshake(Deadline deadline);

  // Empty, to be filled and sent.
  Encoder& Begin();
  void Send(const Stalled& stalled);
  // Valid until the next call.
  std::string_view Receive(const Stalled& stalled);
  // The same, but the first byte may take any time.
  std::string_view Listen(const Stalled& stalled);

  [[nodiscard]] const Socket& socket() const { return socket_; }

 private:
  std::string_view ReceiveMessage(bool idle, const Stalled& stalled);
  void Read(std::span<char> out, bool idle, const Stalled& stalled);
  // After a call of OpenSSL's that failed with this result. Returns if it is to be repeated.
  void Examine(int result, Deadline deadline) const;

  Socket socket_;
  std::unique_ptr<ssl_st, FreeTls> tls_;
  Encoder out_;
  Encoder in_;
};

}  // namespace cellfs
