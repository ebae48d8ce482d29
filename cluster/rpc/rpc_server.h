#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "cluster/rpc/channel.h"

namespace cellfs {

// What a server keeps for one connection.
class Session {
 public:
  virtual ~Session() = default;
  // What it throws goes to the caller.
  virtual void Serve(Decoder& request, Encoder& answer) = 0;
};

class Service {
 public:
  virtual ~Service() = default;
  virtual std::unique_ptr<Session> NewSession() = 0;
  // Throws unless callers may go on waiting for their answers.
  virtual void CheckWell() = 0;
};

// Serves each connection on a thread of its own, so a request is read, done and answered without a hand-over.
// Nothing reaches the service before the caller has proved that it has the credential.
class RpcServer {
 public:
  RpcServer(Listener listener, const Credential& credential, Service& service);
  // Ends all connections, and waits for the requests under way.
  ~RpcServer();

 private:
  struct Connection {
    std::unique_ptr<Channel> channel;  // Null once its thread is done.
    bool stranger = true;
    std::jthread thread;
  };

  void AcceptAll();
  void Converse(Connection& connection);
  void Answer(Channel& channel, Session& session, std::string_view request);

  Listener listener_;
  Tls tls_;
  Service& service_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::list<Connection> connections_;  // Oldest first.
  std::jthread acceptor_;
};

}  // namespace cellfs
