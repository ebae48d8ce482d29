#include "cluster/hbase/view.h"

#include <set>

#include "cluster/hbase/admin.h"
#include "cluster/hbase/scanners.h"
#include "store/model/scanned_columns.h"

namespace cellfs::hbase {
namespace {

class View final : public TableView {
 public:
  View(Table& table, Timestamp now, Timestamp mounted) : table_(table), now_(now), mounted_(mounted) {}

  [[nodiscard]] const TableInfo& info() const override {
    const std::lock_guard lock(mutex_);
    if (info_) return *info_;
    const auto schema = table_.Schema();
    info_ = {.id = table_.id,
             .parent = table_.parent,
             .name = table_.name().name,
             .changed = mounted_,
             .settings = {table_.HasOpenFamilies(), schema ? schema->region_size : TableSchema().region_size, {}},
             .families_hidden = !schema};
    if (schema) info_->families.assign(schema->families.begin(), schema->families.end());
    return *info_;
  }

  [[nodiscard]] Timestamp time() const override { return now_; }
  // For all that a client can tell.
  [[nodiscard]] Timestamp last_change() const override { return now_; }
  [[nodiscard]] Directory AsDirectory() const override { return {.changed = mounted_}; }

  [[nodiscard]] std::vector<RegionInfo> Regions() const override {
    return table_.IsPlanned() ? std::vector<RegionInfo>() : DescribeRegions(table_.regions);
  }

  [[nodiscard]] std::optional<Version> Get(std::string_view row, const Column& column) const override {
    const std::optional<Cells> cells = table_.Get(row, {.columns = {{column.family, column.qualifier}}});
    if (!cells || cells->list.empty()) return std::nullopt;
    return VersionOf(cells->list.front());
  }

  [[nodiscard]] std::vector<Version> Versions(std::string_view row, const Column& column) const override {
    // A scan, since they may not fit into one reply.
    ScanSpec spec = ScanSpec::OfRow(row);
    spec.columns = {{column.family, column.qualifier}};
    spec.all_versions = true;
    const auto scanner = Scan(std::move(spec));
    std::vector<Version> versions;
    if (!scanner->NextRow()) return versions;
    while (const ScannedCell* cell = scanner->NextCell()) versions.push_back({*cell, Value::Copy(cell->value)});
    return versions;
  }

  [[nodiscard]] std::optional<Directory> GetDirectory(std::string_view row,
                                                      std::optional<std::string_view> family) const override {
    const auto is_noted = [&] { return table_.directories.Has(row, family); };
    bool exists = is_noted();
    LookForDirectories([&] { exists = exists || table_.HasCells(row, family) == true || is_noted(); });
    return exists ? std::optional(AsDirectory()) : std::nullopt;
  }

  [[nodiscard]] std::vector<std::string> PossibleFamilies(std::string_view row) const override {
    std::set<std::string> families;
    LookForDirectories([&] {
      const Cells cells = table_.Get(row, {.filters = {KeysOnly()}, .first_of_each_family = true}).value();
      for (const KeyValue& cell : cells.list) families.emplace(cell.family);
      for (std::string& family : table_.directories.FamiliesOf(row)) families.insert(std::move(family));
    });
    return {families.begin(), families.end()};
  }

  [[nodiscard]] std::unique_ptr<Scanner> Scan(ScanSpec spec) const override {
    return OpenScanner(table_, std::move(spec));
  }

  [[nodiscard]] std::unique_ptr<RawScanner> ScanRaw(const ScanSpec& spec) const override {
    return OpenRawScanner(table_, spec);
  }

  [[nodiscard]] std::vector<Column> Columns(const ScanSpec& spec, size_t most) const override {
    return ScanColumns(*this, spec, most);
  }

 private:
  // `look` asks HBase and then the notes. A directory is noted before it loses its last cell, so only one that gains a
  // cell between the two is missed.
  void LookForDirectories(const std::function<void()>& look) const {
    constexpr int kMostLooks = 4;
    for (int looks = 0; looks < kMostLooks; ++looks) {
      const uint64_t before = table_.directories.times_filled();
      look();
      if (table_.directories.times_filled() == before) return;
    }
  }

  Table& table_;
  Timestamp now_;
  Timestamp mounted_;
  mutable std::mutex mutex_;
  mutable std::optional<TableInfo> info_;  // It takes a master, which most uses of a view can do without.
};

}  // namespace

std::shared_ptr<const TableView> OpenView(Table& table, Timestamp now, Timestamp mounted) {
  return std::make_shared<View>(table, now, mounted);
}

}  // namespace cellfs::hbase
