#include "cluster/client/remote_view.h"

#include <set>

#include "cluster/client/remote_scanner.h"
#include "cluster/client/remote_values.h"
#include "cluster/replica/graft.h"
#include "store/model/interruption.h"
#include "store/model/scanned_columns.h"

namespace cellfs {
namespace {

class RemoteView final : public TableView {
 public:
  RemoteView(std::shared_ptr<RemoteSource> source, std::shared_ptr<const TableInfo> info, std::optional<Timestamp> time)
      : source_(std::move(source)), router_(*source_->router()), info_(std::move(info)), time_(time) {}

  [[nodiscard]] const TableInfo& info() const override { return *info_; }
  [[nodiscard]] Timestamp time() const override { return time_ ? *time_ : router_.Now(); }

  [[nodiscard]] Timestamp last_change() const override {
    Timestamp last = 0;
    const bool complete = DescribeQuickly([&](const auto& part) { last = std::max(last, part.last_change); });
    return complete ? last : time();
  }

  [[nodiscard]] Directory AsDirectory() const override {
    Directory latest{info_->attributes, info_->changed};
    std::ignore = DescribeQuickly([&](const auto& part) {
      if (part.directory.changed > latest.changed) latest = part.directory;
    });
    return latest;
  }

  [[nodiscard]] std::vector<RegionInfo> Regions() const override {
    std::vector<RegionInfo> regions;
    router_.AtEachPart(table(), {}, [&](const Address& server, const RowRange& rows) {
      for (RegionSummary& region : router_.Ask(server, region_call::GetRegions{source_->latest(), {rows}})) {
        if (rows.Contains(region.info.start)) regions.push_back(std::move(region.info));
      }
    });
    return regions;
  }

  [[nodiscard]] std::optional<Version> Get(std::string_view row, const Column& column) const override {
    std::optional<Version> newest = AskOfRow(region_call::GetNewest{source_->latest(), row, column});
    RemotePacks(source_->router(), table(), row).Follow(column, newest);
    return newest;
  }

  [[nodiscard]] std::vector<Version> Versions(std::string_view row, const Column& column) const override {
    std::vector<Version> versions = AskOfRow(region_call::GetVersions{source_->latest(), row, column});
    const RemotePacks packs(source_->router(), table(), row);
    for (Version& version : versions) packs.Follow(column, version, version.value.extents);
    return versions;
  }

  [[nodiscard]] std::optional<Directory> GetDirectory(std::string_view row,
                                                      std::optional<std::string_view> family) const override {
    return AskOfRow(region_call::GetDirectory{source_->latest(), row, family});
  }

  [[nodiscard]] std::unique_ptr<Scanner> Scan(ScanSpec spec) const override {
    return MakeRemoteScanner(source_, std::move(spec));
  }

  [[nodiscard]] std::unique_ptr<RawScanner> ScanRaw(const ScanSpec& spec) const override {
    return MakeRemoteRawScanner(source_, spec);
  }

  [[nodiscard]] std::vector<Column> Columns(const ScanSpec& spec, size_t most) const override {
    // Only a scan can tell where the limit falls.
    if (spec.limit) return ScanColumns(*this, spec, most);
    std::set<Column> columns;
    if (!spec.stop || spec.start < *spec.stop) {
      source_->PinTogether(RowsOf(spec));
      router_.AtEachPart(table(), RowsOf(spec), [&](const Address& server, const RowRange& rows) {
        const region_call::GetColumns call{source_->For(rows), WithRows(spec, rows), most};
        for (Column& column : router_.Ask(server, call)) columns.insert(std::move(column));
        if (columns.size() > most) throw TooManyColumns(most);
      });
    }
    return {columns.begin(), columns.end()};
  }

 private:
  [[nodiscard]] TableId table() const { return source_->table(); }

  template <typename Call>
  [[nodiscard]] typename Call::Answer AskOfRow(const Call& call) const {
    RemotePacks packs(source_->router(), table(), call.row);
    return router_.AtRow(table(), {call.row},
                         [&](const Router::Location& location) { return router_.Ask(location.server, call, &packs); });
  }

  // Every path into the table may lead here, and must not wait for a server whose rows it does not want.
  // False if it gave up.
  [[nodiscard]] bool DescribeQuickly(const std::function<void(const region_call::Description&)>& visit) const {
    const Deadline deadline = Within(std::chrono::milliseconds(200));
    const Interruption interruption([&] { return HasPassed(deadline); });
    try {
      router_.AtEachPart(table(), {}, [&](const Address& server, const RowRange& rows) {
        visit(router_.Ask(server, region_call::Describe{source_->latest(), rows}));
      });
      return true;
    } catch (const Error& error) {
      if (error.fault() != Fault::kInterrupted) throw;
      return false;
    }
  }

  std::shared_ptr<RemoteSource> source_;
  Router& router_;
  std::shared_ptr<const TableInfo> info_;
  std::optional<Timestamp> time_;
};

}  // namespace

std::shared_ptr<const TableView> ReadRemote(const std::shared_ptr<Router>& router, TableId table,
                                            const Moment& moment) {
  auto source = std::make_shared<RemoteSource>(router, table, moment);
  if (std::holds_alternative<Present>(moment)) {
    const auto catalog = router->catalog();
    const auto found = catalog->entries.find(table);
    if (found == catalog->entries.end() || found->second.parent == kRootNamespace) {
      throw Error(Fault::kNotFound, "the table no longer exists");
    }
    return std::make_shared<RemoteView>(std::move(source), std::shared_ptr<const TableInfo>(catalog, &found->second),
                                        std::nullopt);
  }
  region_call::Description first = router->AtRow(table, {}, [&](const Router::Location& location) {
    return router->Ask(location.server, region_call::Describe{source->latest(), {location.start, location.stop}});
  });
  return std::make_shared<RemoteView>(std::move(source), std::make_shared<TableInfo>(std::move(first.info)),
                                      first.time);
}

std::shared_ptr<const TableView> ReadRemoteMeta(Router& router) {
  std::vector<RegionSummary> regions;
  static const region_call::GetRegions of_all_tables;
  router.AskThoseUp(of_all_tables,
                    [&](std::vector<RegionSummary> some) { std::ranges::move(some, std::back_inserter(regions)); });
  // A region on the move may be with two servers, or with none.
  const auto key = [](const RegionSummary& it) { return std::tie(it.table, it.info.start); };
  std::ranges::sort(regions, std::greater(), [&](const auto& it) { return std::tuple(key(it), it.epoch); });
  regions.erase(std::ranges::unique(regions, {}, key).begin(), regions.end());
  const auto state = WithSummaries(*BuiltInTables().at(kMetaTable), regions);
  const Timestamp now = router.Now();
  return MakeView({InertFiles(), state, &state->schema(), {now, now}, now});
}

}  // namespace cellfs
