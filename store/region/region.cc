#include "store/region/region.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {

uint64_t TotalBytes(std::span<const FileRef> files) {
  uint64_t total = 0;
  for (const FileRef& file : files) total += file.bytes;
  return total;
}

std::ranges::subrange<std::vector<FileRef>::iterator> FindRun(std::vector<FileRef>& files,
                                                              std::span<const FileRef> run) {
  const auto found = std::ranges::search(files, run);
  if (found.size() != run.size()) throw Error(Fault::kStale, "the region's files have changed");
  return found;
}

bool Store::HasOwnTtls() const {
  return std::ranges::any_of(files, [](const FileRef& file) { return !file.summary().expiries.empty(); });
}

const Store* RegionRecord::FindStore(FamilyId family) const {
  const auto found = std::ranges::find(stores, family, &Store::family);
  return found == stores.end() ? nullptr : &*found;
}

Store& RegionRecord::StoreFor(FamilyId family) {
  const auto found = std::ranges::find(stores, family, &Store::family);
  return found == stores.end() ? stores.emplace_back(Store{family}) : *found;
}

uint64_t RegionRecord::LiveBytes() const {
  uint64_t total = 0;
  for (const Store& store : stores) total += TotalBytes(store.files);
  return total;
}

}  // namespace cellfs
