#include "store/region/row_cache.h"

#include "store/files/file_cursor.h"
#include "store/format/filter.h"
#include "store/model/error.h"
#include "store/region/column_judge.h"
#include "store/region/merge_cursor.h"

namespace cellfs {
namespace {

// In the cache, a row is its name and then a block of its entries, or no block if it is too wide for that.
class CachedRow final : public Cursor {
 public:
  CachedRow(Encoder bytes, size_t name_size) : bytes_(std::move(bytes)) {
    entries_.Reset(bytes_.view().substr(name_size), 0);
  }

  void Seek(const Key& key) override { Arrive(entries_.Seek(key)); }
  void Next() override { Arrive(entries_.Next()); }
  void SkipTo(const Key& key) override { Arrive(entries_.SkipTo(key)); }
  std::optional<std::string> RowBefore(std::optional<std::string_view> /*row*/) override { return std::nullopt; }

 private:
  void Arrive(bool found) { entry_ = found ? &entries_.entry() : nullptr; }

  Encoder bytes_;
  BlockReader entries_;
};

// Files never change and their ids are never used again, so what is cached under this name is never stale.
void NameRow(std::span<const FileRef> files, std::string_view row, Encoder& name) {
  name.Clear();
  name.Bytes(row);
  for (const FileRef& file : files) {
    if (file.rows.Contains(row)) name.Fixed(static_cast<uint64_t>(file.file->lease().id()));
  }
  name.Fixed(uint64_t{0});
}

std::unique_ptr<Cursor> OpenWholeRow(std::span<const FileRef> files, std::string_view row) {
  std::vector<std::unique_ptr<Cursor>> sources;
  OpenFiles(files, row, sources);
  return sources.empty() ? nullptr : Merge(std::move(sources));
}

// Returns false if the row is too wide.
bool CopyLatest(Cursor& cursor, std::string_view row, BlockBuilder& block) {
  constexpr size_t kWidestRow = 4 << 10;
  const auto in_row = [&] { return cursor.entry() && SameBytes(cursor.entry()->row, row); };
  cursor.Seek({row});
  // Behind a family tombstone, no entry decides alone.
  const bool keep_all = in_row() && cursor.entry()->slot == Slot::kFamilyTombstones;
  std::string qualifier;
  while (in_row()) {
    const Slot slot = cursor.entry()->slot;
    const bool decides = !keep_all && ColumnJudge::DecidesAlone(*cursor.entry());
    qualifier = cursor.entry()->qualifier;
    const auto in_column = [&] {
      return in_row() && cursor.entry()->slot == slot && SameBytes(cursor.entry()->qualifier, qualifier);
    };
    do {
      if (block.size() + cursor.entry()->value.size() > kWidestRow) return false;
      block.Add(*cursor.entry());
      cursor.Next();
    } while (!decides && in_column());
    if (in_column()) cursor.SkipTo({row, slot, qualifier, kBeforeHistory});
  }
  return true;
}

}  // namespace

std::unique_ptr<Cursor> OpenLatestOfRow(std::span<const FileRef> files, std::string_view row) {
  static thread_local Encoder name;
  NameRow(files, row, name);
  BlockCache& cache = files.front().file->lease().files().cache();
  Encoder bytes;
  if (cache.FindRow(name.view(), bytes)) {
    if (bytes.size() == name.size()) return OpenWholeRow(files, row);
    return std::make_unique<CachedRow>(std::move(bytes), name.size());
  }

  std::unique_ptr<Cursor> whole = OpenWholeRow(files, row);
  if (!whole) return nullptr;
  static thread_local BlockBuilder block(SIZE_MAX);
  block.Clear();
  bool fits = false;
  try {
    fits = CopyLatest(*whole, row, block);
  } catch (const Error&) {
    // The fault may lie where the read would not go.
    return whole;
  }
  if (fits && block.entries() == 0) return nullptr;
  const std::string_view entries = fits ? block.Finish() : "";
  bytes.Clear();
  bytes.Reserve(name.size() + entries.size());
  bytes.Raw(name.view());
  bytes.Raw(entries);
  cache.InsertRow(name.view(), bytes.view());
  if (!fits) return whole;
  return std::make_unique<CachedRow>(std::move(bytes), name.size());
}

void OpenFiles(std::span<const FileRef> files, std::optional<std::string_view> only_row,
               std::vector<std::unique_ptr<Cursor>>& cursors) {
  const uint64_t hash = only_row && !files.empty() ? HashOfRow(*only_row) : 0;
  if (only_row) PrefetchFilters(files, *only_row, hash);
  for (const FileRef& file : files) {
    FileCursor cursor(*file.file, file.rows);
    if (only_row && !cursor.MayHold({*only_row}, hash)) continue;
    cursors.push_back(std::make_unique<FileCursor>(std::move(cursor)));
  }
}

}  // namespace cellfs
