#include "store/bulk/row_copy.h"

#include <ranges>

namespace cellfs {

void ColumnStream::Next() {
  versions_.clear();
  if (!next_) return;
  column_.family = next_->family;
  column_.qualifier = next_->qualifier;
  for (; next_ && next_->family == column_.family && next_->qualifier == column_.qualifier;
       next_ = scanner_->NextCell()) {
    versions_.push_back({*next_, Value::Copy(next_->value)});
  }
}

void LoadVersions(Loader& loader, ImportFamily family, std::string_view row, std::string_view qualifier,
                  std::span<const Version> versions) {
  for (const Version& version : std::views::reverse(versions)) {
    Entry entry = Entry::Of(EntryType::kPut, row, qualifier);
    const std::string attributes = EncodeAttributes(version.attributes);
    entry.marked = true;
    entry.timestamp = version.timestamp;
    entry.ttl = version.ttl.value_or(Duration::zero());
    entry.attributes = attributes;
    loader.Add(family, entry, version.value.view());
  }
}

void LoadDirectory(Loader& loader, ImportFamily family, std::string_view row, const Attributes& attributes, bool empty,
                   std::string_view witness) {
  Entry entry = Entry::Of(EntryType::kDirectory, row);
  const std::string encoded = EncodeAttributes(attributes);
  entry.marked = empty;
  entry.attributes = encoded;
  loader.Add(family, entry, {.tail = witness});
}

void LoadTombstone(Loader& loader, ImportFamily family, EntryType type, std::string_view row,
                   std::string_view qualifier) {
  Entry entry = Entry::Of(type, row, qualifier);
  if (type != EntryType::kDeleteDirectory) entry.timestamp = kEndOfTime;
  loader.Add(family, entry);
}

}  // namespace cellfs
