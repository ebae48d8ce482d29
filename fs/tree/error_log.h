#pragma once

#include <sys/types.h>

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "store/model/error.h"

namespace cellfs {

// The last failures of each user, for /@errors.
class ErrorLog {
 public:
  void Add(uid_t user, std::string_view operation, std::string_view path, const Error& error);
  // Oldest first, one a line: time, operation, path, errno, cause and remedy, with tabs between.
  [[nodiscard]] std::string TextFor(uid_t user) const;

 private:
  mutable std::mutex mutex_;
  std::map<uid_t, std::deque<std::string>> lines_;
};

}  // namespace cellfs
