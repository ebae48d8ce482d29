#include "cluster/master/catalog_changes.h"

#include "cluster/net/retry.h"
#include "store/core/core.h"

namespace cellfs {
namespace {

template <typename Settings>
bool Replace(Settings& settings, const Settings& before, const Settings& after) {
  if (ToBytes(settings) != ToBytes(before)) return false;
  settings = after;
  return true;
}

}  // namespace

Done Spread(Reign& reign, Timestamp version) {
  reign.fleet.AwaitFollowed(version);
  std::this_thread::sleep_for(kCatalogLease);
  return {};
}

Done ChangeCatalog(Reign& reign, const std::function<void()>& change) {
  std::optional<Ledger::Change> changing(std::in_place, reign.ledger);
  std::exception_ptr refusal;
  try {
    change();
  } catch (const Error&) {
    refusal = std::current_exception();
  }
  if (reign.ledger.IsOutdated()) changing->Commit();
  const Timestamp version = changing->before().version;
  changing.reset();
  // A refusal may rest on another client's change, which its caller will go on to use.
  Spread(reign, version);
  if (refusal) std::rethrow_exception(refusal);
  return {};
}

TableId CatalogChanges::operator()(const master_call::CreateEntry& call) {
  TableId id{};
  ChangeCatalog(reign_, [&] { id = catalog_.CreateTable(call.parent, call.name, call.attributes); });
  return id;
}

Done CatalogChanges::operator()(const master_call::RemoveEntry& call) {
  if (call.with_rows) return ChangeCatalog(reign_, [&] { catalog_.DropTable(call.entry); });
  return Spread(reign_, reign_.ChangeSettled([&](const Ledger::Change& change) {
    CheckEmpty(change, call.entry);
    catalog_.RemoveTable(call.entry);
  }));
}

Done CatalogChanges::operator()(const master_call::MoveEntry& call) {
  return Spread(reign_, reign_.ChangeSettled([&](const Ledger::Change& change) {
    const auto replaced = catalog_.FindTable(call.parent, call.name, std::nullopt);
    if (replaced && replaced != call.entry && call.if_exists == IfExists::kReplace) CheckEmpty(change, *replaced);
    catalog_.MoveTable(call.entry, call.parent, call.name, call.if_exists);
  }));
}

Done CatalogChanges::operator()(const master_call::SetEntryAttributes& call) {
  return ChangeCatalog(reign_, [&] { catalog_.SetTableAttributes(call.entry, call.changes); });
}

Done CatalogChanges::operator()(const master_call::Truncate& call) {
  return ChangeAtStandstill(call.table, [&] { catalog_.TruncateTable(call.table); });
}

bool CatalogChanges::operator()(const master_call::AlterTable& call) {
  bool done = false;
  const auto change = [&](TableSettings& settings) { done = Replace(settings, call.before, call.after); };
  ChangeCatalog(reign_, [&] { catalog_.AlterTable(call.table, change); });
  return done;
}

bool CatalogChanges::operator()(const master_call::AlterFamily& call) {
  bool done = false;
  const auto change = [&](FamilySettings& settings) { done = Replace(settings, call.before.settings, call.after); };
  ChangeCatalog(reign_, [&] { catalog_.AlterFamily(call.table, call.before.name, change); });
  return done;
}

Done CatalogChanges::operator()(const master_call::AddFamily& call) {
  return ChangeCatalog(reign_, [&] { catalog_.AddFamily(call.table, call.family); });
}

Done CatalogChanges::operator()(const master_call::DeclareFamilies& call) {
  return ChangeCatalog(reign_, [&] {
    Core& core = catalog_.core();
    core.Commit(core.UserTable(call.table), [&](TableState& state, Timestamp commit) {
      for (const Family& family : call.families) {
        if (!state.schema().FindLayout(family.name)) state.EditSchema(commit).DeclareFamily(family);
      }
    });
  });
}

Done CatalogChanges::operator()(const master_call::RemoveFamily& call) {
  if (call.with_cells) return ChangeAtStandstill(call.table, [&] { catalog_.DropFamily(call.table, call.family); });
  return Spread(reign_, reign_.ChangeSettled([&](const Ledger::Change& change) {
    if (const auto row = FindAnyRow(change, call.table, call.family)) throw FamilyInUse(call.family, *row);
    catalog_.RemoveFamily(call.table, call.family);
  }));
}

Done CatalogChanges::operator()(const master_call::SetSnapshot& call) {
  if (!call.exists) return ChangeCatalog(reign_, [&] { catalog_.RemoveSnapshot(call.table, call.name); });
  return ChangeAtStandstill(call.table, [&] { catalog_.CreateSnapshot(call.table, call.name); });
}

Done CatalogChanges::ChangeAtStandstill(TableId table, const std::function<void()>& make) {
  return Spread(reign_, reign_.ChangeSettled([&](const Ledger::Change& change) {
    const region_call::StandStill stand_still{change.before().version, table};
    try {
      // So the past shows every write that the change removes, whichever clock is ahead.
      for (const Timestamp time : reign_.fleet.AskEach(change.layout, ServersOf(change.layout, table), stand_still)) {
        catalog_.core().clock().Observe(time);
      }
    } catch (const Error& error) {
      // Nothing is done, which the caller could not tell from a lost connection.
      throw IsPassing(error) ? Error(Fault::kTryAgain, "{}", error.what()) : error;
    }
    make();
  }));
}

std::optional<std::string> CatalogChanges::FindAnyRow(const Ledger::Change& change, TableId table,
                                                      const std::optional<std::string>& family) {
  const region_call::FindAnyRow call{change.before().version, table, family};
  for (auto& row : reign_.fleet.AskEach(change.layout, ServersOf(change.layout, table), call)) {
    if (row) return std::move(row);
  }
  return std::nullopt;
}

void CatalogChanges::CheckEmpty(const Ledger::Change& change, TableId entry) {
  // Snapshots give a fault of their own, which says more.
  if (!change.layout.tables.contains(entry) || !catalog_.Snapshots(entry).empty()) return;
  if (FindAnyRow(change, entry, std::nullopt)) {
    throw Error(Fault::kNotEmpty, "{} is not empty", Quoted(catalog_.Read(entry)->info().name));
  }
}

}  // namespace cellfs
