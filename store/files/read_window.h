#pragma once

#include "store/files/store_file.h"

namespace cellfs {

// The bytes that were read last from one store file, so that a run of blocks takes few calls.
class ReadWindow {
 public:
  static constexpr uint64_t kMostAhead = 64 << 10;

  // A block as the file has it, valid until the next call. If it must be read, `ahead` bytes more come with it.
  std::string_view Read(const StoreFile& file, const BlockHandle& handle, uint64_t ahead) {
    const uint64_t skipped = handle.offset - offset_;
    if (skipped < bytes_.size() && handle.size <= bytes_.size() - skipped) {
      return bytes_.view().substr(skipped, handle.size);
    }
    offset_ = handle.offset;
    file.ReadBytes(handle, ahead, bytes_);
    return bytes_.view().substr(0, handle.size);
  }

 private:
  uint64_t offset_ = 0;
  Encoder bytes_;
};

}  // namespace cellfs
