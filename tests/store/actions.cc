#include "tests/store/actions.h"

#include <fmt/format.h>

#include <array>
#include <ranges>

#include "store/model/error.h"

namespace cellfs {
namespace {

using namespace std::string_view_literals;

TableId IdOf(Engine& engine, const std::string& name) {
  return engine.FindTable(kDefaultNamespace, name, std::nullopt).value();
}

void Refuse(bool refused, Fault fault) {
  if (refused) throw Error(fault, "the reference model refuses");
}

void CheckRemovable(const reference::Table& table, bool must_be_empty) {
  Refuse(!table.snapshots.empty(), Fault::kBusy);
  Refuse(must_be_empty && std::ranges::any_of(table.rows, [](const auto& row) { return row.second.exists(); }),
         Fault::kNotEmpty);
}

// Writes the first bytes ahead as a chunk.
Value Chunked(Engine& engine, TableId table, const std::string& bytes, size_t in_chunk) {
  if (in_chunk == 0) return Value::Of(bytes);
  return {{engine.WriteChunk(table, bytes.substr(0, in_chunk))}, bytes.substr(in_chunk)};
}

Action Syncing(Action action) {
  action.syncs = true;
  return action;
}

}  // namespace

ActionMaker::ActionMaker(uint64_t seed)
    : random_(seed),
      rows_(Pick(std::array{2, 6, 20})),
      qualifiers_(Pick(std::array{1, 2, 5})),
      oddness_(Pick(std::array{3, 8, 40})),
      uses_attributes_(!OneIn(3)) {}

Action ActionMaker::Make(const reference::World& world,
                         const std::function<const Epoch*(const reference::Table&)>& past) {
  world_ = &world;
  if (world.empty()) return ChangeCatalog();
  name_ = AnyTable();
  table_ = &world.at(name_);
  if (table_->families.empty()) return ChangeFamily();
  const uint64_t roll = Below(100);
  if (roll < 58) return Mutate();
  if (roll < 63) return Import();
  if (roll < 70) return Move();
  if (roll < 74) return ChangeFamily();
  if (roll < 75) return ChangeTable();
  if (roll < 77) return ChangeCatalog();
  if (roll < 79) return Snapshot();
  if (roll < 82) return Restore(past(*table_));
  return Tend();
}

std::string ActionMaker::Row() {
  constexpr std::array kOddRows = {"\0"sv, "a\0"sv, "\xff"sv, "\xff\xff"sv, "a"sv};
  if (OneIn(oddness_ * 4)) return std::string(Pick(kOddRows));
  const uint64_t number = Below(rows_);
  return fmt::format("{:c}{}", static_cast<char>('a' + number % 3), number);
}

Column ActionMaker::AnyColumn() { return {AnyFamily(), std::string(Below(qualifiers_), 'q')}; }

ScanSpec ActionMaker::Scan(const reference::Table& table) {
  table_ = &table;
  ScanSpec spec = OneIn(5) ? ScanSpec::OfRow(Row()) : ScanSpec();
  if (OneIn(3)) spec.start = Row();
  if (OneIn(3)) spec.stop = Row();
  if (OneIn(6)) spec.KeepPrefix(Row().substr(0, 1));
  while (OneIn(3)) {
    const Column column = AnyColumn();
    spec.columns.push_back({column.family, OneIn(3) ? std::nullopt : std::optional(column.qualifier)});
  }
  if (OneIn(4)) spec.times.since = AnyTimestamp(Row(), AnyColumn());
  if (OneIn(4)) spec.times.until = AnyTimestamp(Row(), AnyColumn());
  if (OneIn(4)) spec.limit = Below(4);
  if (OneIn(5)) spec.first_qualifier = AnyColumn().qualifier;
  spec.reverse = OneIn(2);
  spec.all_versions = OneIn(2);
  // Whether a directory that holds cells is pinned shows only to a scan that filters those cells out.
  spec.empty_rows = spec.columns.empty() && spec.times == TimeRange() && spec.first_qualifier.empty() && OneIn(2);
  return spec;
}

std::string ActionMaker::AnyFamily() {
  if (table_ && !table_->families.empty() && !OneIn(12)) return Pick(table_->families).first;
  return Pick(std::array{"f", "g", "h"});
}

std::string ActionMaker::AnyTable() {
  return std::next(world_->begin(), OneIn(3) ? static_cast<ptrdiff_t>(Below(world_->size())) : 0)->first;
}

Timestamp ActionMaker::AnyTimestamp(const std::string& row, const Column& column) {
  const auto found = table_->rows.find(row);
  if (found != table_->rows.end() && found->second.families.contains(column.family) && !OneIn(3)) {
    const auto& columns = found->second.families.at(column.family).columns;
    if (columns.contains(column.qualifier)) return Pick(columns.at(column.qualifier)).first;
  }
  if (OneIn(3)) return static_cast<Timestamp>(Below(4));
  const auto seconds = static_cast<Timestamp>(Below(30)) + 1;
  return table_->now + (OneIn(3) ? seconds : -seconds) * kSecond;
}

std::optional<Duration> ActionMaker::AnyTtl(uint64_t rarity) {
  if (!OneIn(rarity)) return std::nullopt;
  return Duration(Below(OneIn(2) ? 10 : 80) * kSecond + kSecond * 5 / 8);
}

Attributes ActionMaker::AnyAttributes() {
  Attributes attributes;
  if (uses_attributes_ && OneIn(oddness_)) attributes.mode = 0600 + Below(8);
  if (uses_attributes_ && OneIn(oddness_)) attributes.mtime_ns = 1 + Below(8);
  return attributes;
}

FamilySettings ActionMaker::AnySettings() {
  FamilySettings settings{.versions = Pick(std::array{1U, 2U, 3U, 6U}), .ttl = AnyTtl(1 + oddness_ / 2)};
  if (OneIn(2)) settings.min_versions = Below(settings.versions + 1);
  if (OneIn(2)) settings.compression = Compression::kNone;
  return settings;
}

ActionMaker::Payload ActionMaker::AnyPayload() {
  if (OneIn(300)) return {Noise(kMaxInlineSize + Below(1000), random_())};
  if (OneIn(10)) {
    const size_t size = 1 + Below(2000);
    return {Noise(size + Below(2) * 10, random_()), size};
  }
  if (OneIn(3)) return {std::to_string(Below(10)) + (OneIn(2) ? "\n" : "")};
  return {Noise(Below(OneIn(4) ? 300 : 20), random_())};
}

Operation ActionMaker::CellOperation(const std::string& row, const Column& column) {
  const auto up_to = [&] { return OneIn(2) ? kEndOfTime : AnyTimestamp(row, column); };
  switch (Below(12 + oddness_)) {
    case 0:
      return DeleteVersion{column, AnyTimestamp(row, column)};
    case 1:
      return DeleteColumn{column, up_to()};
    case 2:
      if (OneIn(2)) return DeleteFamilyVersion{column.family, AnyTimestamp(row, column)};
      return OneIn(3) ? Operation(DeleteRow{up_to()}) : DeleteFamily{column.family, up_to()};
    case 3:
      return SetCellAttributes{column, AnyAttributes()};
    case 4:
      return Add{.column = column, .amount = 7, .ttl = AnyTtl(oddness_), .attributes = AnyAttributes()};
    default:
      break;
  }
  Put put{.column = column,
          .ttl = AnyTtl(oddness_ * 2),
          .attributes = AnyAttributes(),
          .replace_attributes = OneIn(10),
          .append = OneIn(8)};
  if (OneIn(oddness_)) put.timestamp = AnyTimestamp(row, column);
  if (OneIn(8)) put.amends = AnyTimestamp(row, column);
  return put;
}

Operation ActionMaker::DirectoryOperation(const std::string& family) {
  const std::optional<std::string> which = OneIn(3) ? std::nullopt : std::optional(family);
  if (OneIn(3)) return RemoveDirectory{which};
  const Attributes attributes{.mode = 0700 + Below(8)};
  return OneIn(2) ? Operation(MakeDirectory{which, attributes}) : SetDirectoryAttributes{which, attributes};
}

Action ActionMaker::Mutate() {
  Mutation mutation{.row = Row(), .keep_directories = !OneIn(3)};
  Column column = AnyColumn();
  if (OneIn(12)) {
    mutation.conditions.push_back({column, static_cast<Condition::Test>(Below(4)),
                                   OneIn(3) ? std::nullopt : std::optional(std::to_string(Below(10))),
                                   AnyTimestamp(mutation.row, column)});
  }
  std::string text = fmt::format("mutate {}{}", Quoted(mutation.row), mutation.keep_directories ? "" : " in bulk");
  std::vector<size_t> in_chunks;
  do {
    if (OneIn(2)) column = AnyColumn();
    Operation& operation =
        mutation.operations.emplace_back(mutation.keep_directories && OneIn(6) ? DirectoryOperation(column.family)
                                                                               : CellOperation(mutation.row, column));
    text += fmt::format(", operation {} on {}:{}", operation.index(), column.family, column.qualifier);
    if (auto* put = std::get_if<Put>(&operation)) {
      Payload payload = AnyPayload();
      put->value = Value::Of(std::move(payload.bytes));
      in_chunks.push_back(payload.in_chunk);
      text += fmt::format(" @{} ttl {}", put->timestamp.value_or(-1), put->ttl.value_or(Duration(0)).count());
    }
  } while (OneIn(4));
  return OnTable(
      text,
      [mutation, in_chunks](Engine& engine, TableId table) {
        Mutation sent = mutation;
        auto in_chunk = in_chunks.begin();
        for (Operation& operation : sent.operations) {
          if (auto* put = std::get_if<Put>(&operation))
            put->value = Chunked(engine, table, put->value.tail, *in_chunk++);
        }
        engine.Mutate(table, sent);
      },
      [mutation](reference::Table& table) { table.Mutate(mutation); });
}

Action ActionMaker::Import() {
  struct Item {
    std::string row;
    Column column;
    Payload payload;
    std::optional<Timestamp> timestamp;
    std::optional<Duration> ttl;
  };
  std::vector<Item> items(1 + Below(OneIn(2) ? 4 : 40));
  const bool dated = OneIn(3);
  std::string text = "import";
  for (Item& item : items) {
    item = {Row(), AnyColumn(), AnyPayload(), std::nullopt, AnyTtl(oddness_ * 2)};
    if (dated && !OneIn(4)) item.timestamp = AnyTimestamp(item.row, item.column);
    text += fmt::format(" {}/{}:{}@{}", Quoted(item.row), item.column.family, item.column.qualifier,
                        item.timestamp.value_or(-1));
  }
  const Attributes attributes = AnyAttributes();
  const FamilySettings settings = AnySettings();
  return OnTable(
      text,
      [=](Engine& engine, TableId table) {
        const auto import = engine.BeginImport(table, attributes);
        for (const Item& item : items) {
          const Value value = Chunked(engine, table, item.payload.bytes, item.payload.in_chunk);
          import->BeginRecord(item.row);
          import->Add({import->UseFamily({item.column.family, settings}), item.column.qualifier, value.view(),
                       item.timestamp, item.ttl});
        }
        import->Commit();
      },
      [=](reference::Table& table) {
        for (const Item& item : items) table.Declare(item.column.family, settings);
        reference::Table before = table;
        for (const Item& item : items) {
          reference::Cell cell{std::make_shared<std::string>(item.payload.bytes), item.ttl, attributes};
          if (const auto& versions = before.At(item.row, item.column); !versions.empty() && !item.timestamp) {
            cell.attributes.mode = versions.rbegin()->second.attributes.mode;
          }
          table.Store(item.row, item.column, cell, item.timestamp);
        }
      });
}

Action ActionMaker::Move() {
  const CellAddress from{{}, Row(), AnyColumn()};
  const CellAddress to{{}, OneIn(4) ? from.row : Row(), AnyColumn()};
  const IfExists if_exists = OneIn(3) ? IfExists::kFail : IfExists::kReplace;
  const std::string_view level = Pick(std::array{"cell", "family", "row"});
  const auto directory = [level](const CellAddress& cell, TableId table = {}) {
    return DirectoryAddress{table, cell.row, level == "row" ? std::nullopt : std::optional(cell.column.family)};
  };
  const std::string source = name_;
  const std::string target = AnyTable();
  return {fmt::format("move the {} of {}/{}/{}:{} to {}/{}/{}:{}", level, source, Quoted(from.row), from.column.family,
                      from.column.qualifier, target, Quoted(to.row), to.column.family, to.column.qualifier),
          [=](TestStore& store) {
            const TableId from_id = IdOf(*store, source);
            const TableId to_id = IdOf(*store, target);
            if (level == "cell") {
              store->MoveCell({from_id, from.row, from.column}, {to_id, to.row, to.column}, if_exists, {});
            } else {
              store->MoveDirectory(directory(from, from_id), directory(to, to_id), if_exists);
            }
          },
          [=](reference::World& world) {
            if (level == "cell") {
              reference::MoveCell(world.at(source), from, world.at(target), to, if_exists);
            } else {
              reference::MoveDirectory(world.at(source), directory(from), world.at(target), directory(to), if_exists);
            }
          }};
}

Action ActionMaker::ChangeFamily() {
  const Family family{AnyFamily(), AnySettings()};
  const std::string text = fmt::format("{} versions {} min {} ttl {}", family.name, family.settings.versions,
                                       family.settings.min_versions, family.settings.ttl.value_or(Duration(0)).count());
  if (!table_->families.contains(family.name)) {
    return OnTable(
        "add family " + text, [=](Engine& engine, TableId table) { engine.AddFamily(table, family); },
        [=](reference::Table& table) { table.families[family.name] = family.settings; });
  }
  if (OneIn(8)) {
    return OnTable(
        "drop family " + family.name, [=](Engine& engine, TableId table) { engine.DropFamily(table, family.name); },
        [=](reference::Table& table) { table.DropFamily(family.name); });
  }
  if (OneIn(8)) {
    return OnTable(
        "remove family " + family.name, [=](Engine& engine, TableId table) { engine.RemoveFamily(table, family.name); },
        [=](reference::Table& table) {
          for (auto& [key, row] : table.rows) Refuse(row.families[family.name].exists(), Fault::kNotEmpty);
          table.DropFamily(family.name);
        });
  }
  return OnTable(
      "alter family " + text,
      [=](Engine& engine, TableId table) {
        engine.AlterFamily(table, family.name, [&](FamilySettings& settings) { settings = family.settings; });
      },
      [=](reference::Table& table) { table.families[family.name] = family.settings; });
}

Action ActionMaker::ChangeTable() {
  if (OneIn(4)) {
    return OnTable(
        "truncate", [](Engine& engine, TableId table) { engine.TruncateTable(table); },
        [](reference::Table& table) { table.rows.clear(); });
  }
  const TableSettings settings{.open_families = !OneIn(4), .rewind = Duration(Pick(std::array{0, 20, 9999}) * kSecond)};
  return OnTable(
      fmt::format("rewind {}", settings.rewind.count()),
      [=](Engine& engine, TableId table) { engine.AlterTable(table, [&](TableSettings& it) { it = settings; }); },
      [=](reference::Table& table) { table.settings = settings; });
}

Action ActionMaker::ChangeCatalog() {
  const std::string name = Pick(std::array{"t", "u", "v"});
  if (!world_->contains(name) && (world_->empty() || !OneIn(4))) {
    return {"create " + name, [=](TestStore& store) { store->CreateTable(kDefaultNamespace, name, {}); },
            [name, serial = ++serial_](reference::World& world) { world[name].serial = serial; }};
  }
  const std::string old_name = name_;
  if (OneIn(2)) {
    const bool must_be_empty = OneIn(2);
    return {"drop " + old_name,
            [=](TestStore& store) {
              const TableId table = IdOf(*store, old_name);
              must_be_empty ? store->RemoveTable(table) : store->DropTable(table);
            },
            [=](reference::World& world) {
              CheckRemovable(world.at(old_name), must_be_empty);
              world.erase(old_name);
            }};
  }
  return {
      fmt::format("rename {} to {}", old_name, name),
      [=](TestStore& store) { store->MoveTable(IdOf(*store, old_name), kDefaultNamespace, name, IfExists::kReplace); },
      [=](reference::World& world) {
        if (name == old_name) return;
        if (world.contains(name)) CheckRemovable(world.at(name), true);
        world[name] = world.at(old_name);
        world.erase(old_name);
      }};
}

Action ActionMaker::Snapshot() {
  const std::string name = Pick(std::array{"one", "two"});
  if (table_->snapshots.contains(name)) {
    return Syncing(OnTable(
        "release " + name, [=](Engine& engine, TableId table) { engine.RemoveSnapshot(table, name); },
        [=](reference::Table& table) { table.snapshots.erase(name); }));
  }
  return Syncing(OnTable(
      "snapshot " + name, [=](Engine& engine, TableId table) { engine.CreateSnapshot(table, name); },
      [=](reference::Table& table) { table.snapshots[name] = std::make_shared<reference::Table>(table); }));
}

Action ActionMaker::Restore(const Epoch* past) {
  Moment moment;
  reference::Table then;
  if (!table_->snapshots.empty() && OneIn(2)) {
    const auto [name, snapshot] = Pick(table_->snapshots);
    moment = SnapshotName{name};
    then = *snapshot;
  } else if (past) {
    moment = PastTime{past->time + kSecond * 3 / 8};
    then = std::ranges::find(past->world, table_->serial, [](const auto& it) { return it.second.serial; })->second;
  } else {
    return Mutate();
  }
  const std::string prefix = OneIn(2) ? "" : Row().substr(0, 1);
  return OnTable(
      fmt::format("restore {} to {}", Quoted(prefix), then.now),
      [=](Engine& engine, TableId table) { engine.Restore(table, moment, prefix); },
      [=](reference::Table& table) { table.Restore(then, prefix); });
}

Action ActionMaker::Tend() {
  const std::string row = Row();
  const uint64_t roll = Below(36);
  if (roll < 7) return Syncing(OnTable("flush", [](Engine& engine, TableId table) { engine.Flush(table); }));
  if (roll < 10) return Syncing(OnTable("compact", [](Engine& engine, TableId table) { engine.Compact(table); }));
  if (roll < 13) {
    return Syncing(OnTable("split " + Quoted(row), [=](Engine& engine, TableId table) { engine.Split(table, row); }));
  }
  if (roll < 17) {
    return Syncing(OnTable("merge " + Quoted(row), [=](Engine& engine, TableId table) {
      if (engine.Read(table)->Regions().size() == 1) engine.Split(table, row);
      engine.Merge(table, row);
    }));
  }
  if (roll < 18 && table_->snapshots.empty()) {
    Action purge = Syncing(OnTable("purge", [](Engine& engine, TableId table) { engine.Purge(table); }));
    purge.purges = name_;
    return purge;
  }
  if (roll < 21) return Syncing({"sync", [](TestStore& store) { store->Sync(); }});
  if (roll < 23) return Syncing({"kill", [](TestStore& store) { store.Open(); }});
  if (roll < 24) {
    return Syncing({"restart", [](TestStore& store) {
                      store.Close();
                      store.Open();
                    }});
  }
  return {"maintain", [](TestStore& store) { store->Maintain(); }};
}

Action ActionMaker::OnTable(std::string text, std::function<void(Engine&, TableId)> run,
                            std::function<void(reference::Table&)> apply) {
  return {name_ + ": " + std::move(text),
          [name = name_, run = std::move(run)](TestStore& store) { run(*store, IdOf(*store, name)); },
          [name = name_, apply = std::move(apply)](reference::World& world) { apply(world.at(name)); }};
}

}  // namespace cellfs
