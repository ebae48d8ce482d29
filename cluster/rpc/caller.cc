#include "cluster/rpc/caller.h"

#include "cluster/rpc/outcome.h"

namespace cellfs {

std::unique_ptr<Channel> Caller::Connect(const Address& address) {
  const Deadline deadline = Within(std::chrono::seconds(1));
  auto channel = std::make_unique<Channel>(Socket::Connect(address, deadline), tls_, Channel::Side::kCaller);
  channel->Handshake(deadline);
  return channel;
}

Line::Line(Caller& caller, Address address)
    : caller_(caller), address_(std::move(address)), channel_(caller.pool_.Take(address_)) {
  if (!channel_) channel_ = caller.Connect(address_);
}

Line::~Line() {
  if (channel_ && !awaits_answer_ && !occupied_) caller_.pool_.GiveBack(address_, std::move(channel_));
}

void Line::Send() {
  awaits_answer_ = true;
  channel_->Send([this] { Probe(); });
}

Decoder Line::Receive() {
  Decoder answer;
  try {
    answer = Decoder(channel_->Receive([this] { Probe(); }));
  } catch (const Error& error) {
    if (error.fault() == Fault::kDisconnected) caller_.pool_.Drop(address_);
    throw;
  }
  awaits_answer_ = false;
  ThrowIfFailure(answer);
  return answer;
}

void Line::Probe() const {
  const auto give_up = [] { throw Error(Fault::kDisconnected, "it hangs"); };
  try {
    Line probe(caller_, address_);
    probe.awaits_answer_ = true;
    probe.Begin();
    probe.channel_->Send(give_up);
    Decoder answer(probe.channel_->Receive(give_up));
    probe.awaits_answer_ = false;
    ThrowIfFailure(answer);
  } catch (const Error& error) {
    if (error.fault() == Fault::kInterrupted) throw;
    // Whatever the probe met, the call itself may have been carried out.
    throw Error(Fault::kDisconnected, "{} does not answer: {}", address_.ToString(), error.what());
  }
}

}  // namespace cellfs
