#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "cluster/net/address.h"
#include "cluster/net/deadline.h"
#include "store/model/descriptor.h"

namespace cellfs {

// A TCP connection whose calls block. They throw kDisconnected when it is lost or the deadline passes, and
// kInterrupted when this thread's Interruption says so.
class Socket {
 public:
  // kRefused if nothing listens there.
  static Socket Connect(const Address& address, Deadline deadline);
  Socket(Descriptor connected, Address peer);

  void Send(std::string_view bytes, Deadline deadline) const;
  // At least one byte.
  [[nodiscard]] size_t Receive(std::span<char> out, Deadline deadline) const;
  // Ends the calls that wait on it. For any thread.
  void Shutdown() const;

  // For a library that works on the descriptor itself. Its calls block for a short while only, and fail with EAGAIN.
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  // After a call on the descriptor has failed with this errno, or met the end (0). Returns if it is to be repeated.
  void KeepWaiting(int cause, Deadline deadline) const;
  // Stays awake for a moment, or until bytes come. Waking a thread takes longer than a near peer does to answer.
  void ExpectInput() const;
  // Sleeps until bytes come or the connection ends, however long that takes.
  void AwaitInput() const;

  [[nodiscard]] const Address& peer() const { return peer_; }

 private:
  Descriptor descriptor_;
  Address peer_;
};

class Listener {
 public:
  // Port 0 takes a free one.
  explicit Listener(const Address& address);

  // None after Shutdown.
  [[nodiscard]] std::optional<Socket> Accept() const;
  void Shutdown() const;

  [[nodiscard]] const Address& address() const { return address_; }

 private:
  Descriptor descriptor_;
  Address address_;
};

}  // namespace cellfs
