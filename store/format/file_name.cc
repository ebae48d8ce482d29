#include "store/format/file_name.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

namespace cellfs {

std::optional<FileName> FileName::Parse(std::string_view name) {
  int64_t id = 0;
  std::from_chars(name.data(), name.data() + name.size(), id);
  for (const FileKind kind : {FileKind::kLog, FileKind::kCells, FileKind::kPack}) {
    const FileName parsed{static_cast<FileId>(id), kind};
    if (id > 0 && parsed.ToString() == name) return parsed;
  }
  return std::nullopt;
}

std::string FileName::ToString() const {
  static constexpr std::array<std::string_view, 3> kEndings = {"log", "cells", "pack"};
  return fmt::format("{:016}.{}", static_cast<uint64_t>(id), kEndings.at(static_cast<size_t>(kind)));
}

}  // namespace cellfs
