#include "fs/nodes/settings.h"

#include <array>

#include "fs/text/units.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

uint32_t ParseVersions(std::string_view text) {
  const uint64_t count = ParseCount(text);
  if (count > INT32_MAX) throw Error(Fault::kInvalid, "a family keeps at most {} versions", INT32_MAX);
  return static_cast<uint32_t>(count);
}

// Whether it is the first.
bool ParseChoice(std::string_view text, std::string_view first, std::string_view second) {
  if (text != first && text != second) {
    throw Error(Fault::kInvalid, "{} is no value of this setting", Quoted(text))
        .WithRemedy(fmt::format("write {} or {}", first, second));
  }
  return text == first;
}

}  // namespace

std::span<const Setting<FamilySettings>> FamilySettingFiles() {
  using Settings = FamilySettings;
  static constexpr auto kFiles = std::to_array<Setting<Settings>>({
      {"compression",
       [](const Settings& it) { return std::string(it.compression == Compression::kZstd ? "zstd" : "none"); },
       [](std::string_view text, Settings& it) {
         it.compression = ParseChoice(text, "zstd", "none") ? Compression::kZstd : Compression::kNone;
       }},
      {"min_versions", [](const Settings& it) { return std::to_string(it.min_versions); },
       [](std::string_view text, Settings& it) { it.min_versions = ParseVersions(text); }},
      {"ttl", [](const Settings& it) { return it.ttl ? FormatDuration(*it.ttl) : "forever"; },
       [](std::string_view text, Settings& it) {
         it.ttl = text == "forever" ? std::nullopt : std::optional(ParseDuration(text));
       }},
      {"versions", [](const Settings& it) { return std::to_string(it.versions); },
       [](std::string_view text, Settings& it) { it.versions = ParseVersions(text); }},
  });
  return kFiles;
}

std::span<const Setting<TableSettings>> TableSettingFiles() {
  using Settings = TableSettings;
  static constexpr auto kFiles = std::to_array<Setting<Settings>>({
      {"families", [](const Settings& it) { return std::string(it.open_families ? "open" : "fixed"); },
       [](std::string_view text, Settings& it) { it.open_families = ParseChoice(text, "open", "fixed"); }},
      {"region_size", [](const Settings& it) { return FormatSize(it.region_size); },
       [](std::string_view text, Settings& it) { it.region_size = ParseSize(text); }},
      {"rewind", [](const Settings& it) { return FormatDuration(it.rewind); },
       [](std::string_view text, Settings& it) { it.rewind = ParseDuration(text); }},
  });
  return kFiles;
}

}  // namespace cellfs
