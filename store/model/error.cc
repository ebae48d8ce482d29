#include "store/model/error.h"

#include <fmt/format.h>

#include <system_error>

namespace cellfs {

Error Error::FromErrno(std::string_view action, std::string_view subject) {
  const int code = errno;
  return {code == EDQUOT ? Fault::kNoSpace : static_cast<Fault>(code), "cannot {} {}: {}", action, subject,
          std::generic_category().message(code)};
}

std::string Quoted(std::string_view bytes) {
  constexpr size_t kShown = 80;
  return fmt::format("{:?}{}", bytes.substr(0, kShown), bytes.size() > kShown ? "..." : "");
}

}  // namespace cellfs
