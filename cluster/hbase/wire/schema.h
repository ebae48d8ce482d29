#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/hbase/wire/key_value.h"
#include "cluster/hbase/wire/message.h"
#include "cluster/net/address.h"
#include "store/model/schema.h"

namespace cellfs::hbase {

struct TableName {
  std::string space;
  std::string name;

  static TableName Meta() { return {std::string(kSystemNamespaceName), "meta"}; }
  // As meta and HBase's tools write it.
  [[nodiscard]] std::string ToString() const { return space == kDefaultNamespaceName ? name : space + ':' + name; }
  [[nodiscard]] Message Encode() const;

  auto operator<=>(const TableName&) const = default;
};

struct FamilySchema : Family {
  bool new_version_behavior = false;  // Tombstones hide only what was put before them.
  std::string message;                // With all that cellfs has no setting for.

  // With these settings, and all else as it is.
  [[nodiscard]] Message Encode(const FamilySettings& changed) const;
  // Uncompressed, since a cluster need not have any codec.
  static Message EncodeNew(const Family& family);
};

struct TableSchema {
  std::vector<FamilySchema> families;  // By name.
  uint64_t region_size = uint64_t{10} << 30;

  static TableSchema Decode(std::string_view message);
  [[nodiscard]] const FamilySchema* Find(std::string_view family) const;
};

struct Region {
  std::string name;
  std::string start;
  std::string stop;               // Empty for the last.
  std::optional<Address> server;  // Where it was last opened.
  bool open = true;
  std::string info;  // Its RegionInfo message.
};

// The regions in rows of meta, but for those that have split.
std::vector<Region> DecodeRegions(std::span<const KeyValue> cells);
Address DecodeServerName(std::string_view message);

}  // namespace cellfs::hbase
