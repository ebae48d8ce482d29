#pragma once

#include "store/format/coding.h"
#include "store/model/error.h"

namespace cellfs {

// An answer begins with 0, or is a failure:  errno | cause: bytes | remedy: bytes
// An empty request asks only whether the server is well.

inline void EncodeSuccess(Encoder& out) { out.Varint(0); }

inline void EncodeFailure(const Error& error, Encoder& out) {
  out.Varint(static_cast<uint64_t>(error.fault()));
  out.Bytes(error.what());
  out.Bytes(error.remedy());
}

inline void ThrowIfFailure(Decoder& answer) {
  const auto fault = static_cast<int>(answer.Varint());
  if (fault == 0) return;
  const std::string_view cause = answer.Bytes();
  throw Error(static_cast<Fault>(fault), "{}", cause).WithRemedy(std::string(answer.Bytes()));
}

}  // namespace cellfs
