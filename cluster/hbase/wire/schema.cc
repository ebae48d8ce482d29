#include "cluster/hbase/wire/schema.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <map>

#include "cluster/hbase/wire/fields.h"
#include "store/model/error.h"

namespace cellfs::hbase {
namespace {

constexpr std::string_view kVersions = "VERSIONS";
constexpr std::string_view kMinVersions = "MIN_VERSIONS";
constexpr std::string_view kTtl = "TTL";
constexpr std::string_view kCompression = "COMPRESSION";
constexpr int32_t kForever = INT32_MAX;

class AttributeMap {
 public:
  AttributeMap(const Fields& schema, uint32_t field) {
    for (const std::string_view attribute : schema.All(field)) {
      const Fields pair(attribute);
      values_[pair.Bytes(pb::Pair::kName)] = pair.Bytes(pb::Pair::kValue);
    }
  }

  [[nodiscard]] bool Is(std::string_view name, std::string_view value, bool if_absent) const {
    const auto found = values_.find(name);
    return found == values_.end() ? if_absent : boost::iequals(found->second, value);
  }

  template <typename T>
  [[nodiscard]] T Number(std::string_view name, T number) const {
    const auto found = values_.find(name);
    if (found != values_.end()) std::from_chars(found->second.data(), std::to_address(found->second.end()), number);
    return number;
  }

  void Set(std::string_view name, std::string value) { values_[name] = std::move(value); }

  void AddTo(Message& schema, uint32_t field) const {
    for (const auto& [name, value] : values_) schema.Add(field, NamedValue(name, value));
  }

 private:
  std::map<std::string_view, std::string> values_;
};

FamilySchema DecodeFamily(std::string_view message) {
  const Fields fields(message);
  const AttributeMap attributes(fields, pb::FamilySchema::kAttribute);
  FamilySchema family{{std::string(fields.Bytes(pb::FamilySchema::kName))},
                      attributes.Is("NEW_VERSION_BEHAVIOR", "true", false),
                      std::string(message)};
  family.settings = {
      .versions = attributes.Number(kVersions, 1U),
      .min_versions = attributes.Number(kMinVersions, 0U),
      .compression = attributes.Is(kCompression, "NONE", true) ? Compression::kNone : Compression::kZstd};
  if (const int32_t ttl = attributes.Number(kTtl, kForever); ttl > 0 && ttl != kForever) {
    family.settings.ttl = std::chrono::seconds(ttl);
  }
  return family;
}

std::optional<Region> DecodeRegion(std::span<const KeyValue> row) {
  constexpr std::string_view kMagic = "PBUF";
  Region region{.name = std::string(row.front().row)};
  for (const KeyValue& cell : row) {
    if (cell.family != "info" || cell.value.empty()) continue;
    if (cell.qualifier == "regioninfo" && cell.value.starts_with(kMagic))
      region.info = cell.value.substr(kMagic.size());
    if (cell.qualifier == "server") region.server = Address::Parse(cell.value);
    if (cell.qualifier == "state") region.open = cell.value == "OPEN";
  }
  const Fields info(region.info);
  if (region.info.empty() || info.Number(pb::RegionInfo::kSplit) != 0) return std::nullopt;
  region.start = info.Bytes(pb::RegionInfo::kStart);
  region.stop = info.Bytes(pb::RegionInfo::kStop);
  if (!region.stop.empty() && region.stop <= region.start) ThrowMalformed("region");
  return region;
}

}  // namespace

Message TableName::Encode() const {
  return Message().Bytes(pb::TableName::kNamespace, space).Bytes(pb::TableName::kQualifier, name);
}

Message FamilySchema::Encode(const FamilySettings& changed) const {
  CheckSettings(changed);
  const Fields old(message);
  AttributeMap attributes(old, pb::FamilySchema::kAttribute);
  const int64_t ttl = changed.ttl ? std::chrono::ceil<std::chrono::seconds>(*changed.ttl).count() : kForever;
  attributes.Set(kVersions, std::to_string(std::min<uint32_t>(changed.versions, INT32_MAX)));
  attributes.Set(kMinVersions, std::to_string(changed.min_versions));
  attributes.Set(kTtl, std::to_string(std::min<int64_t>(ttl, kForever)));
  if (changed.compression != settings.compression) {
    attributes.Set(kCompression, changed.compression == Compression::kZstd ? "ZSTD" : "NONE");
  }
  Message schema;
  attributes.AddTo(schema.Bytes(pb::FamilySchema::kName, name), pb::FamilySchema::kAttribute);
  for (const std::string_view setting : old.All(pb::FamilySchema::kConfiguration)) {
    schema.Bytes(pb::FamilySchema::kConfiguration, setting);
  }
  return schema;
}

Message FamilySchema::EncodeNew(const Family& family) { return FamilySchema{family}.Encode(family.settings); }

TableSchema TableSchema::Decode(std::string_view message) {
  const Fields fields(message);
  TableSchema schema;
  schema.region_size = AttributeMap(fields, pb::TableSchema::kAttribute).Number("MAX_FILESIZE", schema.region_size);
  std::ranges::transform(fields.All(pb::TableSchema::kFamily), std::back_inserter(schema.families), DecodeFamily);
  std::ranges::sort(schema.families, {}, &Family::name);
  return schema;
}

const FamilySchema* TableSchema::Find(std::string_view family) const {
  const auto found = std::ranges::find(families, family, &Family::name);
  return found == families.end() ? nullptr : &*found;
}

std::vector<Region> DecodeRegions(std::span<const KeyValue> cells) {
  std::vector<Region> regions;
  while (!cells.empty()) {
    const auto end = std::ranges::find_if(cells, [&](const KeyValue& cell) { return cell.row != cells.front().row; });
    if (auto region = DecodeRegion({cells.begin(), end})) regions.push_back(std::move(*region));
    cells = {end, cells.end()};
  }
  return regions;
}

Address DecodeServerName(std::string_view message) {
  const Fields name(message);
  return {std::string(name.Bytes(pb::ServerName::kHost)), static_cast<uint16_t>(name.Number(pb::ServerName::kPort))};
}

}  // namespace cellfs::hbase
