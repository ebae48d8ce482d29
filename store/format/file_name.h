#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cellfs {

// A tick of the store's clock, or in a cluster a number from a FileSeries. No name is used twice, not even by a copy.
enum class FileId : uint64_t {};

enum class FileKind : uint8_t { kLog, kCells, kPack };

inline constexpr const char* kRootFileName = "ROOT";
inline constexpr const char* kNewRootFileName = "ROOT.new";
inline constexpr const char* kLockFileName = "LOCK";
inline constexpr const char* kReserveFileName = "RESERVE";

struct FileName {
  FileId id{};
  FileKind kind = FileKind::kCells;

  static std::optional<FileName> Parse(std::string_view name);
  [[nodiscard]] std::string ToString() const;
};

}  // namespace cellfs
