#include "store/model/scan.h"

#include <algorithm>
#include <array>

namespace cellfs {

void ScanSpec::KeepPrefix(std::string_view prefix) {
  if (start < prefix) start = prefix;
  const size_t last = prefix.find_last_not_of('\xff');
  if (last == std::string_view::npos) return;
  std::string end(prefix.substr(0, last + 1));
  end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  if (!stop || end < *stop) stop = std::move(end);
}

std::optional<std::vector<std::string_view>> ScanSpec::QualifiersOf(std::string_view family) const {
  if (columns.empty()) return std::nullopt;
  std::vector<std::string_view> qualifiers;
  for (const ColumnFilter& filter : columns) {
    if (filter.family != family) continue;
    if (!filter.qualifier) return std::nullopt;
    qualifiers.emplace_back(*filter.qualifier);
  }
  std::ranges::sort(qualifiers);
  qualifiers.erase(std::ranges::unique(qualifiers).begin(), qualifiers.end());
  return qualifiers;
}

std::string_view NameOf(EntryType type) {
  static constexpr std::array<std::string_view, 7> kNames = {
      "Put", "Delete", "DeleteColumn", "DeleteFamily", "DeleteFamilyVersion", "Directory", "DeleteDirectory"};
  return kNames.at(static_cast<size_t>(type));
}

}  // namespace cellfs
