#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "store/model/descriptor.h"

namespace cellfs {

// Keeps open for reading the files of a directory that were used last.
class OpenFiles {
 public:
  // The kernel's. It belongs to a descriptor.
  enum class ReadAhead : uint8_t { kOff, kOn };

  // The directory must outlive it.
  OpenFiles(const Descriptor& directory, size_t most, ReadAhead read_ahead)
      : directory_(directory), most_(most), read_ahead_(read_ahead) {}

  std::shared_ptr<const Descriptor> Open(const std::string& name);
  void Close(const std::string& name);

 private:
  struct OpenFile {
    std::shared_ptr<const Descriptor> file;
    uint64_t last_use = 0;
  };

  const Descriptor& directory_;
  const size_t most_;
  const ReadAhead read_ahead_;

  std::mutex mutex_;
  std::unordered_map<std::string, OpenFile> open_;
  uint64_t uses_ = 0;
};

}  // namespace cellfs
