#include "cluster/rpc/rpc_server.h"

#include <algorithm>

#include "cluster/rpc/outcome.h"
#include "store/model/interruption.h"

namespace cellfs {

RpcServer::RpcServer(Listener listener, const Credential& credential, Service& service)
    : listener_(std::move(listener)), tls_(credential), service_(service), acceptor_([this] { AcceptAll(); }) {}

RpcServer::~RpcServer() {
  stopping_ = true;
  listener_.Shutdown();
  acceptor_.join();
  {
    const std::lock_guard lock(mutex_);
    for (const Connection& connection : connections_) {
      if (connection.channel) connection.channel->socket().Shutdown();
    }
  }
  for (Connection& connection : connections_) connection.thread.join();
}

void RpcServer::AcceptAll() {
  constexpr ptrdiff_t kMostStrangers = 128;
  while (!stopping_) {
    try {
      std::optional<Socket> socket = listener_.Accept();
      if (!socket) return;
      const std::lock_guard lock(mutex_);
      connections_.remove_if([](const Connection& it) { return !it.channel; });
      // Those who never prove themselves must not use up the threads.
      if (std::ranges::count(connections_, true, &Connection::stranger) >= kMostStrangers) {
        Connection& oldest = *std::ranges::find(connections_, true, &Connection::stranger);
        oldest.stranger = false;
        oldest.channel->socket().Shutdown();
      }
      std::list<Connection> added(1);
      added.front().channel = std::make_unique<Channel>(std::move(*socket), tls_, Channel::Side::kServer);
      added.front().thread = std::jthread([this, &connection = added.front()] { Converse(connection); });
      connections_.splice(connections_.end(), added);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its caller will try again
    }
  }
}

void RpcServer::Converse(Connection& connection) {
  constexpr int kMostStalls = 60;
  pthread_setname_np(pthread_self(), "cellfs-serve");
  Channel& channel = *connection.channel;
  try {
    const Interruption interruption([this] { return stopping_.load(); });
    channel.Handshake(Within(std::chrono::seconds(5)));
    {
      const std::lock_guard lock(mutex_);
      connection.stranger = false;
    }
    int stalls = 0;
    const Channel::Stalled stalled = [&] {
      if (++stalls > kMostStalls) throw Error(Fault::kDisconnected, "the caller hangs");
    };
    for (const auto session = service_.NewSession();; stalls = 0) {
      Answer(channel, *session, channel.Listen(stalled));
      channel.Send(stalled);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): this is how every connection ends
  }
  const std::lock_guard lock(mutex_);
  connection.channel.reset();
}

void RpcServer::Answer(Channel& channel, Session& session, std::string_view request) {
  try {
    Encoder& answer = channel.Begin();
    EncodeSuccess(answer);
    Decoder in(request);
    if (in.done()) {
      service_.CheckWell();
    } else {
      session.Serve(in, answer);
    }
    if (answer.size() > kLargestMessage) {
      throw Error(Fault::kTooLarge, "the answer would be more than {} MiB", kLargestMessage >> 20);
    }
  } catch (const Error& error) {
    // To its caller, a request that was cut short here is one whose answer never came.
    if (stopping_) throw;
    EncodeFailure(error, channel.Begin());
  }
}

}  // namespace cellfs
