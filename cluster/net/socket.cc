#include "cluster/net/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

#include "store/model/error.h"
#include "store/model/interruption.h"

namespace cellfs {
namespace {

// How long a call blocks before it looks at its deadline and its Interruption.
constexpr timeval kSlice{.tv_sec = 0, .tv_usec = 100'000};

using Resolved = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Resolved Resolve(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int fault = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    throw Error(Fault::kDisconnected, "cannot find the host {}: {}", Quoted(address.host), gai_strerror(fault));
  }
  return {found, freeaddrinfo};
}

Descriptor OpenFor(const addrinfo& place) {
  Descriptor opened(socket(place.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!opened) throw Error::FromErrno("open", "a socket");
  return opened;
}

template <typename T>
void SetOption(int descriptor, int level, int name, const T& value) {
  if (setsockopt(descriptor, level, name, &value, sizeof value) != 0) throw Error::FromErrno("set up", "a socket");
}

Address AddressOf(const sockaddr_storage& place) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&place), sizeof place, host.data(), host.size(), port.data(),
              port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), static_cast<uint16_t>(std::stoi(port.data()))};
}

}  // namespace

Socket Socket::Connect(const Address& address, Deadline deadline) {
  const Resolved resolved = Resolve(address);
  for (const addrinfo* place = resolved.get();; place = place->ai_next) {
    try {
      Socket socket(OpenFor(*place), address);
      while (connect(socket.descriptor(), place->ai_addr, place->ai_addrlen) != 0 && errno != EISCONN) {
        socket.KeepWaiting(errno == EINPROGRESS || errno == EALREADY ? EAGAIN : errno, deadline);
      }
      return socket;
    } catch (const Error& error) {
      if (!place->ai_next || error.fault() == Fault::kInterrupted) throw;
    }
  }
}

Socket::Socket(Descriptor connected, Address peer) : descriptor_(std::move(connected)), peer_(std::move(peer)) {
  SetOption(descriptor(), IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(descriptor(), SOL_SOCKET, SO_RCVTIMEO, kSlice);
  SetOption(descriptor(), SOL_SOCKET, SO_SNDTIMEO, kSlice);
  // A peer that lost its power never says so.
  constexpr int kIdleSeconds = 30;
  SetOption(descriptor(), SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(descriptor(), IPPROTO_TCP, TCP_KEEPIDLE, kIdleSeconds);
}

void Socket::Send(std::string_view bytes, Deadline deadline) const {
  while (!bytes.empty()) {
    const ssize_t count = send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) {
      KeepWaiting(errno, deadline);
    } else {
      bytes.remove_prefix(count);
    }
  }
}

size_t Socket::Receive(std::span<char> out, Deadline deadline) const {
  while (true) {
    const ssize_t count = recv(descriptor(), out.data(), out.size(), 0);
    if (count > 0) return count;
    KeepWaiting(count == 0 ? 0 : errno, deadline);
  }
}

void Socket::Shutdown() const { shutdown(descriptor(), SHUT_RDWR); }

void Socket::KeepWaiting(int cause, Deadline deadline) const {
  if (cause == 0) throw Error(Fault::kDisconnected, "{} closed the connection", peer_.ToString());
  if (cause != EAGAIN && cause != EINTR) {
    throw Error(cause == ECONNREFUSED ? Fault::kRefused : Fault::kDisconnected, "cannot reach {}: {}", peer_.ToString(),
                std::generic_category().message(cause));
  }
  if (HasPassed(deadline)) throw Error(Fault::kDisconnected, "{} did not answer in time", peer_.ToString());
  Interruption::Check();
}

void Socket::ExpectInput() const {
  constexpr std::chrono::microseconds kLongest{100};
  // Where several threads wait, the cores have other work.
  static std::mutex polling;
  const std::unique_lock lock(polling, std::try_to_lock);
  if (!lock) return;
  pollfd input{descriptor(), POLLIN, 0};
  for (const Deadline end = Within(kLongest); !HasPassed(end) && poll(&input, 1, 0) == 0;) std::this_thread::yield();
}

void Socket::AwaitInput() const {
  pollfd input{descriptor(), POLLIN, 0};
  poll(&input, 1, -1);
}

Listener::Listener(const Address& address) : address_(address) {
  const Resolved place = Resolve(address);
  descriptor_ = OpenFor(*place);
  SetOption(descriptor_.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  if (bind(descriptor_.get(), place->ai_addr, place->ai_addrlen) != 0 || listen(descriptor_.get(), SOMAXCONN) != 0 ||
      getsockname(descriptor_.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    throw Error::FromErrno("listen on", address.ToString());
  }
  address_.port = AddressOf(bound).port;
}

std::optional<Socket> Listener::Accept() const {
  while (true) {
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    Descriptor accepted(accept4(descriptor_.get(), reinterpret_cast<sockaddr*>(&peer), &size, SOCK_CLOEXEC));
    if (accepted) return Socket(std::move(accepted), AddressOf(peer));
    if (errno == EINVAL) return std::nullopt;
    // Out of descriptors, most likely, until a connection ends.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void Listener::Shutdown() const { shutdown(descriptor_.get(), SHUT_RDWR); }

}  // namespace cellfs
