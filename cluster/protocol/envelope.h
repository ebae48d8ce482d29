#pragma once

#include "cluster/protocol/wire.h"
#include "cluster/rpc/rpc_client.h"

namespace cellfs {

//   request:  kind of server | Stamp | one of that kind's calls, as a variant
//   answer:   Stamp | the call's Answer

// What each side knows, so that the other can catch up.
struct Stamp {
  Timestamp clock = 0;
  Timestamp catalog = 0;
};

template <typename Call, typename... Calls>
constexpr size_t IndexIn(const std::variant<Calls...>* /*any*/) {
  size_t index = 0;
  std::ignore = ((std::is_same_v<Call, Calls> || (++index, false)) || ...);
  return index;
}

// `Any` is the variant of one kind of server. Their sizes differ, and tell the kinds apart.
template <typename Any, typename Call>
void SendCall(RpcLine& line, const Call& call, Stamp stamp = {}, PackNames* packs = nullptr) {
  constexpr size_t kIndex = IndexIn<Call>(static_cast<const Any*>(nullptr));
  static_assert(kIndex < std::variant_size_v<Any>);
  WireWriter(line.Begin(), packs)(std::variant_size_v<Any>, stamp, kIndex, call);
  line.Send();
}

// What it refers to is valid until the line's next answer.
template <typename Call>
typename Call::Answer ReceiveAnswer(RpcLine& line, Stamp& stamp, PackNames* packs = nullptr) {
  Decoder in = line.Receive();
  WireReader reader(in, packs);
  reader(stamp);
  return reader.Read<typename Call::Answer>();
}

template <typename Any, typename Call>
typename Call::Answer Ask(RpcLine& line, const Call& call) {
  SendCall<Any>(line, call);
  Stamp stamp;
  return ReceiveAnswer<Call>(line, stamp);
}

template <typename Any>
Any ReadCall(Decoder& request, Stamp& stamp, PackNames* packs = nullptr) {
  // The address may have passed to another kind of server.
  if (request.Varint() != std::variant_size_v<Any>) throw Error(Fault::kMoved, "that is another kind of server");
  WireReader reader(request, packs);
  reader(stamp);
  return reader.Read<Any>();
}

}  // namespace cellfs
