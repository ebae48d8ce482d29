#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cellfs {

struct Address {
  std::string host;
  uint16_t port = 0;

  // HOST:PORT or [IPV6]:PORT. With `usual_port` the port may be left out.
  static Address Parse(std::string_view text, std::optional<uint16_t> usual_port = std::nullopt);
  // The same, with commas between.
  static std::vector<Address> ParseList(std::string_view text, std::optional<uint16_t> usual_port = std::nullopt);

  [[nodiscard]] std::string ToString() const;
  auto operator<=>(const Address&) const = default;
};

}  // namespace cellfs
