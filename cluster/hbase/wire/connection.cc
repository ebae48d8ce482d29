#include "cluster/hbase/wire/connection.h"

#include <poll.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "cluster/hbase/wire/exceptions.h"
#include "cluster/hbase/wire/fields.h"

namespace cellfs::hbase {
namespace {

constexpr size_t kLengthBytes = 4;
// The first bytes of a text protocol read as more than this.
constexpr uint32_t kLargestReply = 1 << 30;

void StoreLength(char* place, size_t length) {
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(place), length);
}

// Servers send cell blocks, and some exceptions, only to clients of a late enough version.
Message ClientVersion() {
  using Version = pb::VersionInfo;
  Message version;
  version.Bytes(Version::kVersion, "2.3.0-cellfs").Number(Version::kMajor, 2).Number(Version::kMinor, 3);
  for (const auto required : {Version::kUrl, Version::kRevision, Version::kUser, Version::kDate, Version::kChecksum}) {
    version.Bytes(required, "");
  }
  return version;
}

}  // namespace

Reply Reply::Decode(std::string_view frame) {
  const Fields header(TakeDelimited(frame));
  Reply reply{.call = static_cast<uint32_t>(header.Number(pb::ResponseHeader::kCallId)),
              .exception = header.FindBytes(pb::ResponseHeader::kException)};
  if (reply.exception) return reply;
  reply.message = TakeDelimited(frame);
  if (header.Inner(pb::ResponseHeader::kCellBlock).Number(pb::Wrapper::kOnly) != frame.size()) ThrowMalformed("reply");
  reply.cells = frame;
  return reply;
}

Connection::Connection(Socket socket, std::string_view service, std::string_view user) : socket_(std::move(socket)) {
  // The magic, the protocol's version, and simple authentication.
  constexpr std::string_view kPreamble("HBas\0\x50", 6);
  Message header;
  header.Add(pb::ConnectionHeader::kUser, Message().Bytes(pb::Wrapper::kOnly, user))
      .Bytes(pb::ConnectionHeader::kService, service)
      .Bytes(pb::ConnectionHeader::kCodec, "org.apache.hadoop.hbase.codec.KeyValueCodec")
      .Add(pb::ConnectionHeader::kVersion, ClientVersion());
  greeting_ = kPreamble;
  greeting_.resize(kPreamble.size() + kLengthBytes);
  StoreLength(&greeting_[kPreamble.size()], header.bytes().size());
  greeting_ += header.bytes();
}

Reply Connection::Call(std::string_view method, const Message& request, std::string_view cells, Deadline deadline) {
  // The server drops a call that waits past this, and answers a slow scan in half of it.
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(deadline - SteadyClock::now()).count();
  last_call_ = (last_call_ % INT32_MAX) + 1;
  Message header;
  header.Number(pb::RequestHeader::kCallId, last_call_)
      .Bytes(pb::RequestHeader::kMethod, method)
      .Number(pb::RequestHeader::kHasRequest, 1)
      .Number(pb::RequestHeader::kTimeout, std::clamp<int64_t>(timeout, 1, INT32_MAX));
  if (!cells.empty()) header.Add(pb::RequestHeader::kCellBlock, Message().Number(pb::Wrapper::kOnly, cells.size()));

  std::string frame = std::exchange(greeting_, {});
  const size_t start = frame.size();
  frame.reserve(start + header.bytes().size() + request.bytes().size() + cells.size() + 16);
  frame.resize(start + kLengthBytes);
  AppendDelimited(frame, header);
  AppendDelimited(frame, request);
  frame += cells;
  StoreLength(&frame[start], frame.size() - start - kLengthBytes);
  socket_.Send(frame, deadline);

  Reply reply = Receive(deadline);
  if (reply.call == last_call_) return reply;
  // It is about the connection.
  if (reply.exception) ThrowException(*reply.exception);
  ThrowMalformed("reply");
}

bool Connection::IsClosed() const {
  pollfd input{socket_.descriptor(), POLLIN, 0};
  return poll(&input, 1, 0) != 0;
}

Reply Connection::Receive(Deadline deadline) {
  size_t received = 0;
  while (received < kLengthBytes) received += socket_.Receive(std::span(buffer_).subspan(received), deadline);
  const uint32_t size = boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(buffer_.data()));
  received -= kLengthBytes;
  if (size > kLargestReply || received > size) ThrowMalformed("reply");

  const std::shared_ptr<char> owner(std::allocator<char>().allocate(size),
                                    [size](char* bytes) { std::allocator<char>().deallocate(bytes, size); });
  const std::span frame(owner.get(), size);
  std::copy_n(buffer_.begin() + kLengthBytes, received, frame.begin());
  while (received < size) received += socket_.Receive(frame.subspan(received), deadline);
  Reply reply = Reply::Decode({frame.data(), size});
  reply.owner = owner;
  return reply;
}

}  // namespace cellfs::hbase
