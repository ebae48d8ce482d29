#include "cluster/rpc/rpc_client.h"

#include "cluster/rpc/outcome.h"

namespace cellfs {

std::unique_ptr<Channel> RpcClient::Connect(const Address& address) {
  const Deadline deadline = Within(std::chrono::seconds(1));
  auto channel = std::make_unique<Channel>(Socket::Connect(address, deadline), tls_, Channel::Side::kCaller);
  channel->Handshake(deadline);
  return channel;
}

RpcLine::RpcLine(RpcClient& rpc, Address address)
    : rpc_(rpc), address_(std::move(address)), channel_(rpc.pool_.Take(address_)) {
  if (!channel_) channel_ = rpc.Connect(address_);
}

RpcLine::~RpcLine() {
  if (channel_ && !awaits_answer_ && !occupied_) rpc_.pool_.GiveBack(address_, std::move(channel_));
}

void RpcLine::Send() {
  awaits_answer_ = true;
  channel_->Send([this] { Probe(); });
}

Decoder RpcLine::Receive() {
  Decoder answer;
  try {
    answer = Decoder(channel_->Receive([this] { Probe(); }));
  } catch (const Error& error) {
    if (error.fault() == Fault::kDisconnected) rpc_.pool_.Drop(address_);
    throw;
  }
  awaits_answer_ = false;
  ThrowIfFailure(answer);
  return answer;
}

void RpcLine::Ping() {
  const auto give_up = [] { throw Error(Fault::kDisconnected, "it hangs"); };
  awaits_answer_ = true;
  Begin();
  channel_->Send(give_up);
  Decoder answer(channel_->Receive(give_up));
  awaits_answer_ = false;
  ThrowIfFailure(answer);
}

void RpcLine::Probe() const {
  try {
    RpcLine(rpc_, address_).Ping();
  } catch (const Error& error) {
    if (error.fault() == Fault::kInterrupted) throw;
    // Whatever the probe met, the call itself may have been carried out.
    throw Error(Fault::kDisconnected, "{} does not answer: {}", address_.ToString(), error.what());
  }
}

}  // namespace cellfs
