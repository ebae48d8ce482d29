#include "store/region/table_schema.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {

const FamilyLayout* TableSchema::FindLayout(std::string_view family) const {
  const Family* found = info.FindFamily(family);
  return found ? &layouts[found - info.families.data()] : nullptr;
}

const FamilyLayout* TableSchema::FindLayout(FamilyId id) const {
  if (id == rows.id) return &rows;
  const auto found = std::ranges::find(layouts, id, &FamilyLayout::id);
  return found == layouts.end() ? nullptr : &*found;
}

const FamilyLayout& TableSchema::Layout(std::string_view family) const { return layouts[IndexOf(family)]; }

void TableSchema::AddFamily(const Family& family) {
  CheckFamilyName(family.name);
  CheckSettings(family.settings);
  if (info.FindFamily(family.name)) throw Error(Fault::kExists, "the family {} exists", Quoted(family.name));
  if (layouts.size() >= kMaxFamilies) {
    throw Error(Fault::kNotPermitted, "a table has at most {} families", kMaxFamilies)
        .WithRemedy("keep families few, and use qualifiers for names that vary");
  }
  const auto place = std::ranges::lower_bound(info.families, family.name, {}, &Family::name) - info.families.begin();
  info.families.insert(info.families.begin() + place, family);
  layouts.insert(layouts.begin() + place,
                 {NewFamilyId(), {Retention::Of(family.settings, 0)}, family.settings.compression});
}

void TableSchema::DeclareFamily(const Family& family) {
  if (!info.settings.open_families) {
    throw Error(Fault::kNotPermitted, "the table has no family {}, and its families are fixed", Quoted(family.name))
        .WithRemedy("declare it with mkdir TABLE/@families/NAME");
  }
  AddFamily(family);
}

void TableSchema::ChangeFamily(std::string_view family, const FamilySettings& settings) {
  CheckSettings(settings);
  const size_t index = IndexOf(family);
  FamilySettings& current = info.families[index].settings;
  layouts[index].compression = current.compression = settings.compression;
  if (current != settings) layouts[index].retention.push_back(Retention::Of(settings, since));
  current = settings;
}

void TableSchema::RemoveFamily(std::string_view family) {
  const auto index = static_cast<ptrdiff_t>(IndexOf(family));
  info.families.erase(info.families.begin() + index);
  layouts.erase(layouts.begin() + index);
}

void TableSchema::Truncate() {
  info.changed = since;
  info.attributes.mtime_ns.reset();
  rows.id = NewFamilyId();
  for (FamilyLayout& layout : layouts) {
    layout.id = NewFamilyId();
    layout.retention = {layout.retention.back()};
  }
}

size_t TableSchema::IndexOf(std::string_view family) const {
  const Family* found = info.FindFamily(family);
  if (!found) {
    throw Error(Fault::kNotFound, "the table has no family {}", Quoted(family))
        .WithRemedy("declare it with mkdir TABLE/@families/NAME");
  }
  return found - info.families.data();
}

FamilyId TableSchema::NewFamilyId() {
  return std::exchange(next_family_id, static_cast<FamilyId>(static_cast<uint32_t>(next_family_id) + 1));
}

}  // namespace cellfs
