#include "cluster/regionserver/region_session.h"

#include <algorithm>

#include "cluster/net/retry.h"
#include "cluster/regionserver/reads.h"
#include "cluster/regionserver/writes.h"
#include "store/engine/catalog.h"

namespace cellfs {
namespace {

class LocalPacks final : public PackNames {
 public:
  explicit LocalPacks(const FileSet& files) : files_(files) {}

  FileId NameOf(const ChunkSource& pack) override { return dynamic_cast<const Pack&>(pack).lease().id(); }

  std::shared_ptr<const ChunkSource> Find(FileId id, const Chunk& chunk) override {
    auto pack = files_.FindPack(id);
    if (!pack || chunk.position > pack->size() || FramedSize(chunk.size) > pack->size() - chunk.position) {
      throw Error(Fault::kStale, "this server does not hold the value's chunks");
    }
    return pack;
  }

 private:
  const FileSet& files_;
};

// The calls about the catalog, and the master's.
class Control {
 public:
  explicit Control(Life& life) : life_(life), replica_(life.replica()), engine_(replica_.engine()) {}

  region_call::GetCatalog::Answer operator()(const region_call::GetCatalog& call) const {
    const auto following = Following();
    if (following->catalog_version <= call.known) return std::nullopt;
    return std::pair(following->catalog_version, following->entries);
  }

  std::vector<TableInfo> operator()(const region_call::GetPastEntries& call) const {
    std::ignore = Following();
    life_.Await(call.at);
    const Catalog catalog(engine_.core(), engine_.upkeep());
    if (const auto* parent = std::get_if<NamespaceId>(&call.which)) return catalog.List(*parent, call.at);
    const auto entry = catalog.Get(std::get<TableId>(call.which), call.at);
    return entry ? std::vector{*entry} : std::vector<TableInfo>();
  }

  std::vector<SnapshotInfo> operator()(const region_call::GetSnapshots& call) const {
    std::ignore = Following();
    return engine_.Snapshots(call.table);
  }

  region_call::Location operator()(const region_call::Locate& call) const {
    const auto following = Following();
    const auto found = following->layout.tables.find(call.table);
    if (found == following->layout.tables.end()) throw Error(Fault::kNotFound, "the table no longer exists");
    const std::vector<Holding>& holdings = found->second;
    const auto after = std::ranges::partition_point(holdings, [&](const Holding& it) {
      return call.before ? call.row.empty() || it.rows.start < call.row : it.rows.start <= call.row;
    });
    if (after == holdings.begin() || std::prev(after)->server == kNobody) {
      throw Error(Fault::kMoved, "no server has the row {} yet", Quoted(call.row));
    }
    const Holding& holding = *std::prev(after);
    return {holding.rows.start, holding.rows.stop, following->layout.servers.at(holding.server).address};
  }

  region_call::Report operator()(const region_call::GetReport& /*call*/) const { return life_.MakeReport(); }
  std::vector<Metric> operator()(const region_call::GetMetrics& /*call*/) const { return engine_.Metrics(); }
  Space operator()(const region_call::GetSpace& /*call*/) const { return engine_.GetSpace(); }

  region_call::Report operator()(const region_call::Assign& call) const {
    if (call.cluster == life_.presence().cluster() && call.server == replica_.server()) {
      replica_.Follow(call.assignment);
    }
    return life_.MakeReport();
  }

  region_call::Shipment operator()(const region_call::HandOver& call) const { return replica_.HandOver(call); }
  Timestamp operator()(const region_call::StandStill& call) const {
    replica_.StandStill(call);
    return replica_.core().clock().Tick();
  }
  std::optional<std::string> operator()(const region_call::FindAnyRow& call) const { return replica_.FindAnyRow(call); }
  region_call::Shipment operator()(const region_call::CopyHoldings& /*call*/) const { return replica_.CopyHoldings(); }

  std::vector<FileId> operator()(const region_call::GetNeededFiles& /*call*/) const {
    std::vector<FileId> files = engine_.core().files()->LeasedFor(std::nullopt);
    // The commits that let go of the others must outlast them.
    engine_.Sync();
    return files;
  }

  bool operator()(const TableCommand& call) const {
    try {
      std::visit([&](const auto& what) { Run(call.table, what); }, call.what);
    } catch (const Error& error) {
      const auto* split = std::get_if<command::Split>(&call.what);
      if (!split || split->row || error.fault() != Fault::kInvalid) throw;
      return false;
    }
    engine_.Sync();
    return true;
  }

 private:
  [[nodiscard]] std::shared_ptr<const Replica::Following> Following() const {
    auto following = replica_.following();
    if (following->entries.empty()) throw Error(Fault::kTryAgain, "the server has no assignment");
    return following;
  }

  void Run(TableId table, command::Flush /*what*/) const { engine_.Flush(table); }
  void Run(TableId table, command::Compact /*what*/) const { engine_.Compact(table); }
  void Run(TableId table, command::Purge /*what*/) const { engine_.Purge(table); }

  void Run(TableId table, const command::Restore& what) const {
    if (const auto* past = std::get_if<PastTime>(&what.moment)) life_.Await(past->time);
    replica_.Restore(table, what.moment, what.prefix);
  }

  void Run(TableId table, const command::Split& what) const {
    const ServedRows::Pass pass = what.row ? replica_.served().Enter(table, *what.row) : nullptr;
    engine_.Split(table, what.row);
  }

  // The master names the row at which the second region begins.
  void Run(TableId table, const command::Merge& what) const {
    const auto state = engine_.Basis(table, Present{}).state;
    const size_t index = state->RegionIndex(what.row);
    const RowRange& second = state->regions[index]->record->rows;
    if (index == 0 || second.start != what.row) return;
    const RowRange both{state->regions[index - 1]->record->rows.start, second.stop};
    const ServedRows::Pass pass = replica_.served().Enter(table, std::span(&both, 1));
    engine_.Merge(table, what.row);
  }

  Life& life_;
  Replica& replica_;
  Engine& engine_;
};

class RegionSession final : public Session {
 public:
  explicit RegionSession(Life& life)
      : life_(life),
        packs_(*life.replica().core().files()),
        handlers_{Control(life), Reads(life, packs_), Writes(life, packs_)} {}

  void Serve(Decoder& request, Encoder& answer) override {
    Stamp theirs;
    const auto call = ReadCall<region_call::Any>(request, theirs, &packs_);
    life_.Admit(theirs);
    Replica& replica = life_.replica();
    const Timestamp catalog = replica.catalog_version();
    const auto serve = [&]<typename Call>(const Call& it) {
      const typename Call::Answer result = handlers_(it);
      WireWriter(answer, &packs_)(Stamp{replica.core().clock().Peek(), catalog}, result);
    };
    try {
      std::visit(serve, call);
    } catch (const Error& error) {
      if (replica.core().log().failed() || error.fault() == Fault::kInterrupted) {
        throw Error(Fault::kDisconnected, "the server is going away: {}", error.what());
      }
      // The caller may know of a table or family that this server is about to hear of.
      if (theirs.catalog > catalog && !IsPassing(error)) throw Error(Fault::kTryAgain, "{}", error.what());
      throw;
    }
  }

 private:
  struct Handlers : Control, Reads, Writes {
    using Control::operator();
    using Reads::operator();
    using Writes::operator();
  };

  Life& life_;
  LocalPacks packs_;
  Handlers handlers_;
};

}  // namespace

std::unique_ptr<Session> MakeRegionSession(Life& life) { return std::make_unique<RegionSession>(life); }

}  // namespace cellfs
