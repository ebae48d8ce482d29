#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "store/model/cell.h"

namespace cellfs {

enum class NamespaceId : uint64_t {};
enum class TableId : uint64_t {};

// Stands for the directory that holds the namespaces, so that it has attributes too. It has no name and no tables.
inline constexpr NamespaceId kRootNamespace{0};
inline constexpr std::string_view kDefaultNamespaceName = "default";
inline constexpr std::string_view kSystemNamespaceName = "hbase";

inline constexpr size_t kMaxFamilies = 256;

enum class Compression : uint8_t { kNone, kZstd };

struct FamilySettings {
  uint32_t versions = 3;
  uint32_t min_versions = 0;  // This many outlive the family's TTL.
  std::optional<Duration> ttl;
  Compression compression = Compression::kZstd;

  bool operator==(const FamilySettings&) const = default;
};

struct Family {
  std::string name;
  FamilySettings settings;

  bool operator==(const Family&) const = default;
};

struct TableSettings {
  bool open_families = true;  // Whether a first use declares a family.
  uint64_t region_size = 256 << 20;
  Duration rewind = std::chrono::hours(24);
};

struct NamespaceInfo {
  NamespaceId id{};
  std::string name;
  Attributes attributes;
  Timestamp changed = 0;
};

struct TableInfo {
  TableId id{};
  NamespaceId parent{};
  std::string name;
  Attributes attributes;
  Timestamp changed = 0;
  TableSettings settings;
  std::vector<Family> families;  // By name.
  bool families_hidden = false;  // The user may read the rows and not the schema, so `families` is empty.

  [[nodiscard]] const Family* FindFamily(std::string_view family) const;
};

struct RegionInfo {
  std::string start;
  std::string stop;  // Empty for the last region.
  std::string server;
  uint64_t files = 0;
  uint64_t bytes = 0;
};

struct SnapshotInfo {
  std::string name;
  Timestamp taken = 0;
};

// Each throws unless the name or settings can be stored.
void CheckSchemaName(std::string_view name);
void CheckFamilyName(std::string_view name);
void CheckSettings(const FamilySettings& settings);
void CheckSettings(const TableSettings& settings);

}  // namespace cellfs
