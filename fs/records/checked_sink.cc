#include "fs/records/checked_sink.h"

#include "fs/text/names.h"
#include "store/model/error.h"

namespace cellfs {

void CheckedSink::Declare(const Family& family) {
  Names new_families;
  CheckFamily(family.name, new_families);
  next_.Declare(family);
  families_.merge(new_families);
}

void CheckedSink::Add(const Record& record) {
  CheckRowKey(record.row);
  Names new_families;
  std::optional<std::string_view> checked;
  for (const RecordCell& cell : record.cells) {
    CheckQualifier(cell.qualifier);
    if (!checked || !SameName(cell.family, *checked)) CheckFamily(checked.emplace(cell.family), new_families);
  }
  next_.Add(record);
  families_.merge(new_families);
}

void CheckedSink::CheckFamily(std::string_view family, Names& new_families) const {
  if (families_.contains(family)) return;
  CheckFamilyName(family);
  if (!open_families_) {
    throw Error(Fault::kNotPermitted, "the table has no family {}, and its families are fixed", Quoted(family))
        .WithRemedy(fmt::format("declare it with mkdir TABLE/@families/{}", NameOfKey(family, KeyKind::kRow)));
  }
  new_families.emplace(family);
  if (families_.size() + new_families.size() > kMaxFamilies) {
    throw Error(Fault::kInvalid, "the family {} is past the limit of {} a table", Quoted(family), kMaxFamilies);
  }
}

}  // namespace cellfs
