#include "store/region/view.h"

#include <algorithm>
#include <set>

#include "store/model/error.h"
#include "store/model/scanned_columns.h"

namespace cellfs {
namespace {

using QualifierSets = std::map<std::string, std::set<std::string, std::less<>>, std::less<>>;

class View final : public TableView {
 public:
  explicit View(ViewBasis basis) : basis_(std::move(basis)) {}

  [[nodiscard]] const TableInfo& info() const override { return basis_.schema->info; }
  [[nodiscard]] Timestamp time() const override { return basis_.point.now; }
  [[nodiscard]] Timestamp last_change() const override { return basis_.last_change; }

  [[nodiscard]] Directory AsDirectory() const override {
    if (basis_.rows_changed <= info().changed) return {info().attributes, info().changed};
    return {info().attributes.WithoutMtime(), basis_.rows_changed};
  }

  [[nodiscard]] std::vector<RegionInfo> Regions() const override {
    std::vector<RegionInfo> regions;
    for (const auto& region : basis_.state->regions) {
      RegionInfo& info =
          regions.emplace_back(RegionInfo{region->record->rows.start, region->record->rows.stop, "local"});
      for (const Store& store : region->record->stores) {
        if (!basis_.schema->FindLayout(store.family)) continue;
        info.files += store.files.size();
        info.bytes += TotalBytes(store.files);
      }
    }
    return regions;
  }

  [[nodiscard]] std::optional<Version> Get(std::string_view row, const Column& column) const override {
    const FamilyLayout* family = basis_.schema->FindLayout(column.family);
    return family ? basis_.ReaderOf(row).Newest(row, *family, column.qualifier) : std::nullopt;
  }

  [[nodiscard]] std::vector<Version> Versions(std::string_view row, const Column& column) const override {
    const FamilyLayout* family = basis_.schema->FindLayout(column.family);
    if (!family) return {};
    return basis_.ReaderOf(row).Versions(row, *family, column.qualifier, ColumnJudge::Depth::kAllVersions);
  }

  [[nodiscard]] std::optional<Directory> GetDirectory(std::string_view row,
                                                      std::optional<std::string_view> family) const override {
    const FamilyLayout* layout = family ? basis_.schema->FindLayout(*family) : nullptr;
    if (family && !layout) return std::nullopt;
    return basis_.ReaderOf(row).GetDirectory(row, layout);
  }

  [[nodiscard]] std::unique_ptr<Scanner> Scan(ScanSpec spec) const override {
    return MakeScanner(basis_, std::move(spec));
  }

  [[nodiscard]] std::unique_ptr<RawScanner> ScanRaw(const ScanSpec& spec) const override {
    return MakeRawScanner(basis_, spec);
  }

  [[nodiscard]] std::vector<Column> Columns(const ScanSpec& spec, size_t most) const override {
    // A long scan can stop once it has met every column that it can meet.
    constexpr uint64_t kRowsBeforeAsking = 2000;
    std::optional<size_t> possible;
    QualifierSets met;
    size_t count = 0;
    const auto scanner = Scan(spec);
    for (uint64_t rows = 1; possible != count && scanner->NextRow(); ++rows) {
      while (const ScannedCell* cell = scanner->NextCell()) {
        if (Insert(met, cell->family, cell->qualifier) && ++count > most) throw TooManyColumns(most);
      }
      if (rows == kRowsBeforeAsking) possible = CountPossibleColumns(spec);
    }
    std::vector<Column> columns;
    for (const auto& [family, qualifiers] : met) {
      for (const std::string& qualifier : qualifiers) columns.push_back({family, qualifier});
    }
    return columns;
  }

 private:
  static bool Insert(QualifierSets& sets, std::string_view family, std::string_view qualifier) {
    auto found = sets.find(family);
    if (found == sets.end()) found = sets.try_emplace(std::string(family)).first;
    return !found->second.contains(qualifier) && found->second.emplace(qualifier).second;
  }

  // Unless there are too many to tell cheaply.
  [[nodiscard]] std::optional<size_t> CountPossibleColumns(const ScanSpec& spec) const {
    constexpr size_t kMost = 1024;
    const TableSchema& schema = *basis_.schema;
    size_t total = 0;
    for (size_t index = 0; index < schema.layouts.size(); ++index) {
      const auto named = spec.QualifiersOf(schema.info.families[index].name);
      std::set<std::string_view> stored;
      const bool known = std::ranges::all_of(basis_.state->regions, [&](const auto& region) {
        return AddStoredQualifiers(*region, schema.layouts[index].id, stored, kMost);
      });
      if (!named && !known) return std::nullopt;
      total += named ? std::ranges::count_if(*named, [&](std::string_view it) { return !known || stored.contains(it); })
                     : stored.size();
    }
    return total;
  }

  bool AddStoredQualifiers(const Region& region, FamilyId family, std::set<std::string_view>& qualifiers,
                           size_t most) const {
    for (const auto& memstore : region.memstores) {
      MemCursor cursor(*memstore, family);
      for (cursor.Seek({}); cursor.entry() && qualifiers.size() <= most; cursor.Next()) {
        if (cursor.entry()->slot == Slot::kCell) qualifiers.insert(cursor.entry()->qualifier);
      }
    }
    if (const Store* store = region.record->FindStore(family)) {
      if (!store->history.empty() && store->history.back().needed_before > basis_.point.now) return false;
      for (const FileRef& file : store->files) {
        const auto& listed = file.file->top().qualifiers;
        if (!listed) return false;
        qualifiers.insert(listed->begin(), listed->end());
      }
    }
    return qualifiers.size() <= most;
  }

  ViewBasis basis_;
};

}  // namespace

std::shared_ptr<const TableView> MakeView(ViewBasis basis) { return std::make_shared<View>(std::move(basis)); }

}  // namespace cellfs
