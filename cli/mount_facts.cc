#include "cli/mount_facts.h"

#include <fcntl.h>

#include <array>
#include <sstream>

#include "store/model/descriptor.h"
#include "store/model/error.h"

namespace cellfs {

std::string ReadHiddenFile(const std::filesystem::path& file) {
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened) throw Error::FromErrno("open", file.native());
  return ReadToEnd(opened, file);
}

std::string ReadToEnd(const Descriptor& file, const std::filesystem::path& name) {
  std::string bytes;
  std::array<char, 1 << 16> piece{};
  while (const ssize_t count = read(file.get(), piece.data(), piece.size())) {
    if (count < 0) throw Error::FromErrno("read", name.native());
    bytes.append(piece.data(), count);
  }
  return bytes;
}

std::string MountFact(const std::filesystem::path& root, std::string_view name) {
  std::istringstream facts(ReadHiddenFile(root / "@mount"));
  for (std::string key, value; facts >> key >> value;) {
    if (key == name) return value;
  }
  throw Error(Fault::kInvalid, "the mount does not tell its {}", name).WithRemedy("use the cellfs that made the mount");
}

}  // namespace cellfs
