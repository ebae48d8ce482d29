#pragma once

#include <filesystem>

#include "store/model/descriptor.h"

namespace cellfs {

// A lock on the directory that a mount covers. After an unmount it shows which process is still closing the store.
class DaemonMark {
 public:
  // Before the directory is covered.
  explicit DaemonMark(const std::filesystem::path& directory);
  // After it is, so that whoever waits for an earlier daemon does not find this one.
  void Set() const;

  // After an unmount.
  static void AwaitExit(const std::filesystem::path& directory);

 private:
  Descriptor directory_;
};

}  // namespace cellfs
