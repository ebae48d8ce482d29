#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace cellfs {

// Each value is the errno that a file call reports. A failed system call may bring any other errno.
enum class Fault : int {  // NOLINT(performance-enum-size)
  kBadDescriptor = EBADF,
  kBadName = EILSEQ,
  kBusy = EBUSY,
  kConditionFailed = ECANCELED,
  kCrossDevice = EXDEV,
  kDenied = EACCES,
  kDisconnected = ECONNRESET,  // No answer came, so the request may or may not have been carried out.
  kExists = EEXIST,
  kInterrupted = EINTR,
  kInvalid = EINVAL,
  kIo = EIO,
  kMoved = EREMCHG,  // Another server has the row now.
  kNameTooLong = ENAMETOOLONG,
  kNoSpace = ENOSPC,
  kNotEmpty = ENOTEMPTY,
  kNotFound = ENOENT,
  kNotPermitted = EPERM,
  kNotSupported = ENOTSUP,
  kOutOfRange = ERANGE,
  kReadOnly = EROFS,
  kRefused = ECONNREFUSED,  // Nothing listens at the address.
  kStale = ESTALE,
  kTimedOut = ETIMEDOUT,
  kTooLarge = EFBIG,
  kTryAgain = EAGAIN,  // Nothing was done.
};

// The one way that cellfs reports a failure. Absence that callers expect is an empty optional instead.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(Fault fault, fmt::format_string<Args...> cause, Args&&... args)
      : std::runtime_error(fmt::format(cause, std::forward<Args>(args)...)), fault_(fault) {}

  // For the system call that just failed.
  static Error FromErrno(std::string_view action, std::string_view subject);

  [[nodiscard]] Error WithRemedy(std::string remedy) && {
    remedy_ = std::move(remedy);
    return std::move(*this);
  }

  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] const std::string& remedy() const { return remedy_; }

 private:
  Fault fault_;
  std::string remedy_;
};

// Any bytes as a short, quoted line of text for a message.
std::string Quoted(std::string_view bytes);

}  // namespace cellfs
