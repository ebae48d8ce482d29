#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "store/model/schema.h"

namespace cellfs {

// One setting as the text of its file.
template <typename Settings>
struct Setting {
  std::string_view name;
  std::string (*format)(const Settings&);
  // Throws kInvalid.
  void (*parse)(std::string_view text, Settings&);
};

// Each by name.
std::span<const Setting<FamilySettings>> FamilySettingFiles();
std::span<const Setting<TableSettings>> TableSettingFiles();

}  // namespace cellfs
