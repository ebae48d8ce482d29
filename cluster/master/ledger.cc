#include "cluster/master/ledger.h"

#include <algorithm>
#include <random>

#include "cluster/daemon/identity.h"
#include "cluster/protocol/wire.h"
#include "store/core/core.h"
#include "store/model/interruption.h"

namespace cellfs {
namespace {

constexpr const char* kLayoutNote = "layout";

std::string TakeOverFolder(Presence& presence) {
  const std::string prefix = MasterFolderPrefix(presence.cluster());
  const std::vector<std::string> names = presence.root().List();
  const auto old = std::ranges::find_if(names, [&](const std::string& name) { return name.starts_with(prefix); });
  if (old == names.end()) throw Error(Fault::kIo, "{} has lost its folder {}*", presence.root().Location(), prefix);
  std::string folder = prefix + RandomName();
  presence.root().TakeOver(*old, folder);
  return folder;
}

EngineOptions OptionsFor(Presence& presence) {
  EngineOptions options = EngineOptions::ForMemory(32 << 20);
  options.reserve_bytes = 0;
  options.clock = [&presence] { return presence.Time(); };
  options.warn = presence.options().log;
  return options;
}

// At random, so that the backup of one cluster can be copied into another with its files' names.
FileSeries FirstSeries() {
  std::random_device random;
  return static_cast<FileSeries>(
      std::uniform_int_distribution<uint32_t>(1, static_cast<uint32_t>(kEndOfSeries) / 2)(random));
}

TableStates StatesOf(const Core& core) {
  TableStates states;
  for (const auto& [table, state] : core.AllTables()) states[table->id()] = state;
  return states;
}

}  // namespace

Ledger::Change::Change(Ledger& ledger) : ledger_(ledger), lock_(ledger.change_mutex_, std::defer_lock) {
  while (!lock_.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(100)))
    Interruption::Check();
  before_ = ledger.current();
  layout = before_->layout;
}

FileSeries Ledger::Change::TakeSeries() {
  if (layout.next_series >= kEndOfSeries) {
    throw Error(Fault::kNoSpace, "the cluster has used up its numbers for servers")
        .WithRemedy("back it up, and copy the backup into a new cluster");
  }
  return std::exchange(layout.next_series, static_cast<FileSeries>(static_cast<uint32_t>(layout.next_series) + 1));
}

void Ledger::Change::Commit(Batch batch) {
  // Servers may be waiting for a new version, so a failure leaves the ledger outdated.
  ledger_.published_changes_ = UINT64_MAX;
  Core& core = catalog().core();
  const Timestamp version = core.clock().Tick();
  for (const auto& [table, state] : core.AllTables()) {
    if (state->regions.empty() || table->id() == kMetaTable || layout.tables.contains(table->id())) continue;
    layout.tables[table->id()] = {{.parcel = Parcel()}};
  }
  std::erase_if(layout.tables,
                [&](const auto& it) { return before_->layout.tables.contains(it.first) && !core.FindTable(it.first); });
  for (auto& [table, holdings] : layout.tables) {
    for (Holding& holding : holdings) {
      if (holding.server == kNobody) holding.server = ledger_.placer_(table, layout);
      if (holding.server != kNobody && holding.parcel && holding.parcel->epoch == 0) holding.parcel->epoch = version;
    }
  }
  ledger_.Store(layout, batch);
  ledger_.published_changes_ = core.meta_changes();
  ledger_.Publish({version, EncodeMeta(StatesOf(core)), layout});
  before_ = ledger_.current();
}

Ledger::Ledger(Presence& presence, Placer placer, std::function<void()> on_change)
    : presence_(presence),
      placer_(std::move(placer)),
      on_change_(std::move(on_change)),
      folder_(TakeOverFolder(presence)),
      engine_(Engine::Open(presence.root().OpenFolder(folder_), OptionsFor(presence))) {
  const std::optional<Note> stored = engine_->core().FindNote(kLayoutNote);
  current_ = std::make_shared<Assignment>(
      Assignment{.layout = stored ? FromBytes<Layout>(stored->value) : Layout{FirstSeries()}});
}

std::shared_ptr<const Assignment> Ledger::current() const {
  const std::lock_guard lock(current_mutex_);
  return current_;
}

bool Ledger::IsOutdated() const { return published_changes_ != engine_->core().meta_changes(); }

bool Ledger::IsLost() const { return engine_->core().log().failed() || !presence_.root().Exists(folder_); }

void Ledger::NoteDelivered(const std::map<ServerId, Timestamp>& versions) {
  if (!current()->layout.HasParcels()) return;
  Change change(*this);
  bool any = false;
  for (const auto& [server, version] : versions) any |= change.layout.NoteDelivered(server, version);
  if (!any) return;
  Batch batch;
  Store(change.layout, batch);
  Publish({change.before().version, change.before().catalog, std::move(change.layout)});
}

void Ledger::Store(const Layout& layout, Batch& batch) {
  batch.SetNote(kLayoutNote, ToBytes(layout));
  engine_->core().Commit(batch);
  engine_->Sync();
}

void Ledger::Publish(Assignment assignment) {
  {
    const std::lock_guard lock(current_mutex_);
    current_ = std::make_shared<Assignment>(std::move(assignment));
  }
  on_change_();
}

}  // namespace cellfs
