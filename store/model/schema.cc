#include "store/model/schema.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {

const Family* TableInfo::FindFamily(std::string_view family) const {
  const auto found = std::ranges::lower_bound(families, family, {}, &Family::name);
  return found != families.end() && found->name == family ? &*found : nullptr;
}

void CheckSchemaName(std::string_view name) {
  constexpr size_t kMaxNameSize = 255;
  if (name.empty()) throw Error(Fault::kInvalid, "the name is empty");
  if (name.size() > kMaxNameSize) {
    throw Error(Fault::kNameTooLong, "the name {} is longer than {} bytes", Quoted(name), kMaxNameSize);
  }
}

void CheckFamilyName(std::string_view name) {
  CheckSchemaName(name);
  if (name.find(':') != std::string_view::npos) {
    throw Error(Fault::kInvalid, "the family name {} has a colon, which parts family from qualifier", Quoted(name))
        .WithRemedy("choose a name without ':'");
  }
}

void CheckSettings(const FamilySettings& settings) {
  if (settings.versions == 0) throw Error(Fault::kInvalid, "a family keeps at least one version");
  if (settings.min_versions > settings.versions) {
    throw Error(Fault::kInvalid, "min_versions ({}) is more than versions ({})", settings.min_versions,
                settings.versions);
  }
  if (settings.ttl && *settings.ttl <= Duration::zero()) {
    throw Error(Fault::kInvalid, "a TTL of zero would remove every cell").WithRemedy("write 'forever' for no TTL");
  }
}

void CheckSettings(const TableSettings& settings) {
  constexpr uint64_t kMinRegionSize = 1 << 10;
  if (settings.region_size < kMinRegionSize) throw Error(Fault::kInvalid, "region_size is at least 1K");
  if (settings.rewind < Duration::zero()) throw Error(Fault::kInvalid, "the rewind window is negative");
}

}  // namespace cellfs
