#include "cluster/net/address.h"

#include <charconv>

#include "store/model/error.h"

namespace cellfs {

Address Address::Parse(std::string_view text, std::optional<uint16_t> usual_port) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  std::optional<uint16_t> port = usual_port;
  if (colon != std::string_view::npos) {
    const char* const end = text.data() + text.size();
    const auto [stop, fault] = std::from_chars(text.data() + colon + 1, end, port.emplace());
    if (fault != std::errc() || stop != end) port.reset();
  }
  if (!port || host.empty() || host.find_first_of(bracketed ? "/ " : ":/ ") != std::string_view::npos) {
    throw Error(Fault::kInvalid, "{} is not an address", Quoted(text)).WithRemedy("write HOST:PORT, or [IPV6]:PORT");
  }
  return {std::string(host), *port};
}

std::vector<Address> Address::ParseList(std::string_view text, std::optional<uint16_t> usual_port) {
  std::vector<Address> addresses;
  for (size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
    comma = text.find(',');
    addresses.push_back(Parse(text.substr(0, comma), usual_port));
  }
  return addresses;
}

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

}  // namespace cellfs
