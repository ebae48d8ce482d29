#pragma once

#include <string_view>
#include <vector>

#include "store/format/log_format.h"
#include "store/model/schema.h"
#include "store/region/replay.h"

namespace cellfs {

// A family as the engine stores it. One that is dropped and declared again has a new id.
struct FamilyLayout {
  FamilyId id{};
  std::vector<Retention> retention{Retention{}};  // Oldest first.
  Compression compression = Compression::kZstd;
};

// A table's name and settings, from one commit until the next change.
struct TableSchema {
  Timestamp since = 0;
  bool first = false;  // The table did not exist before.
  bool dropped = false;
  Timestamp forgotten = 0;  // Of the root: tables that were dropped up to this time are no longer on record.
  TableInfo info;
  std::vector<FamilyLayout> layouts;  // One for each of `info.families`.
  FamilyLayout rows;                  // Holds the directory records of the rows themselves.
  FamilyId next_family_id{1};

  [[nodiscard]] const FamilyLayout* FindLayout(std::string_view family) const;
  [[nodiscard]] const FamilyLayout* FindLayout(FamilyId id) const;
  // Each throws kNotFound.
  [[nodiscard]] const Family& FamilyNamed(std::string_view family) const { return info.families[IndexOf(family)]; }
  [[nodiscard]] const FamilyLayout& Layout(std::string_view family) const;

  // Each checks its arguments first.
  void AddFamily(const Family& family);
  // As a first use does, which the table may forbid.
  void DeclareFamily(const Family& family);
  void ChangeFamily(std::string_view family, const FamilySettings& settings);
  void RemoveFamily(std::string_view family);
  // Gives every family a new id, which leaves all data behind.
  void Truncate();

 private:
  [[nodiscard]] size_t IndexOf(std::string_view family) const;
  FamilyId NewFamilyId();
};

}  // namespace cellfs
