#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "cluster/hbase/wire/message.h"
#include "cluster/net/socket.h"

namespace cellfs::hbase {

// Its views last as long as any copy of it.
struct Reply {
  std::shared_ptr<const void> owner;
  uint32_t call = 0;
  std::optional<std::string_view> exception;
  std::string_view message;
  std::string_view cells;

  // A header, a message unless there is an exception, and a cell block.
  static Reply Decode(std::string_view frame);
};

// A connection to one service of one server, with simple authentication. After a call has thrown it is of no use.
class Connection {
 public:
  Connection(Socket socket, std::string_view service, std::string_view user);

  Reply Call(std::string_view method, const Message& request, std::string_view cells, Deadline deadline);
  // Whether the server has ended it while it was idle.
  [[nodiscard]] bool IsClosed() const;

 private:
  Reply Receive(Deadline deadline);

  Socket socket_;
  std::string greeting_;  // Goes out with the first call.
  uint32_t last_call_ = 0;
  std::array<char, 16 << 10> buffer_{};
};

}  // namespace cellfs::hbase
