#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "store/model/descriptor.h"

namespace cellfs {

// Appends to a file by copying into a shared mapping of it, which takes a tenth of the time of a system call.
// The bytes are in the kernel's cache all the same, so they survive this process, and a sync covers them.
// The file grows ahead of them, by zeros.
class MappedTail {
 public:
  // The file must be open for reading too.
  explicit MappedTail(const Descriptor& file) : file_(file) {}
  MappedTail(const MappedTail&) = delete;
  MappedTail& operator=(const MappedTail&) = delete;
  ~MappedTail() { Unmap(); }

  // `offset` is where the bytes written so far end. If this fails, some of them may be there: an ordinary write must
  // follow, which also tells what is wrong.
  [[nodiscard]] bool Write(uint64_t offset, std::string_view bytes);
  // Before the file is truncated.
  void Unmap();

 private:
  bool MapAround(uint64_t offset);

  const Descriptor& file_;
  std::span<char> window_;
  uint64_t window_offset_ = 0;
  bool faulted_ = false;  // Then no mapping of the file is trusted again.
};

}  // namespace cellfs
