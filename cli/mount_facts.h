#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "store/model/descriptor.h"

namespace cellfs {

// The whole of a short hidden file.
std::string ReadHiddenFile(const std::filesystem::path& file);
std::string ReadToEnd(const Descriptor& file, const std::filesystem::path& name);
// What the daemon of the mount at `root` says of itself under that name.
std::string MountFact(const std::filesystem::path& root, std::string_view name);

}  // namespace cellfs
