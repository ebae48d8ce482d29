#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string_view>

#include "store/model/descriptor.h"

namespace cellfs {

// Keeps every other process from opening a store, until this one lets go or dies.
class StoreLock {
 public:
  // Throws kBusy, with the words that the holder left. Changes nothing in the directory.
  explicit StoreLock(const std::filesystem::path& store);

  // Leaves this process's id and `purpose` for whoever is refused.
  void Sign(std::string_view purpose) const;

 private:
  Descriptor directory_;
};

}  // namespace cellfs
