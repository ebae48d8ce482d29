#include "fs/nodes/table_files.h"

#include <array>

#include "fs/nodes/control.h"
#include "fs/nodes/hidden_file.h"
#include "fs/nodes/record_handles.h"
#include "fs/nodes/settings.h"

namespace cellfs {
namespace {

HiddenFile::OwnerOf KeeperOf(const TableNode& table) {
  return [&table](Call& call) { return table.Keeper(call); };
}

// A hidden directory that belongs to a table, whose node outlives it.
class TableDirectory : public DirectoryNode {
 public:
  TableDirectory(std::shared_ptr<DirectoryNode> parent, std::string_view name, TableNode& table, HelpTopic topic)
      : DirectoryNode(std::move(parent), std::string(name), true), table_(table), topic_(topic) {}

  std::optional<Status> GetStatus(Call& call) override {
    return PrivateStatus(call, *this, S_IFDIR | (table_.IsLive() ? 0700 : 0500), table_.Keeper(call));
  }

  std::shared_ptr<Node> Child(Call& call, std::string_view name) final {
    if (name == "@help") return MakeHelpFile(self(), topic_);
    for (const std::string& key : Keys(call)) {
      if (NameOfKey(key, KeyKind::kRow) == name) return ChildFor(key, name);
    }
    return nullptr;
  }

  void List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) final {
    for (const std::string& key : Keys(call)) {
      if (after && key <= *after) continue;
      const std::string name = NameOfKey(key, KeyKind::kRow);
      if (!sink({name, key, ChildType(), DerivedInode(PlaceInode(), name, true)})) return;
    }
  }

  [[nodiscard]] Error Refusal() const final {
    if (!table_.IsLive()) return table_.Refusal();
    return Error(Fault::kNotPermitted, "that cannot be done in this hidden directory").WithRemedy("see @help in it");
  }

 protected:
  // In order.
  virtual std::vector<std::string> Keys(Call& call) = 0;
  virtual std::shared_ptr<Node> ChildFor(const std::string& key, std::string_view name) = 0;
  [[nodiscard]] virtual mode_t ChildType() const { return S_IFDIR; }

  [[nodiscard]] TableNode& table() const { return table_; }
  [[nodiscard]] TableInfo Info(Call& call) const { return table_.scope().Open(call.tree.database)->info(); }
  [[nodiscard]] TableId LiveTable() const {
    if (!table_.IsLive()) Refuse();
    return table_.scope().table;
  }

 private:
  TableNode& table_;
  HelpTopic topic_;
};

template <typename Settings>
class SettingsDirectory : public TableDirectory {
 public:
  SettingsDirectory(std::shared_ptr<DirectoryNode> parent, std::string_view name, TableNode& table,
                    std::span<const Setting<Settings>> files)
      : TableDirectory(std::move(parent), name, table, HelpTopic::kSettings), files_(files) {}

 protected:
  virtual Settings Current(Call& call) = 0;
  virtual void Alter(Call& call, const std::function<void(Settings&)>& change) = 0;

 private:
  std::vector<std::string> Keys(Call& /*call*/) final {
    std::vector<std::string> names;
    for (const Setting<Settings>& file : files_) names.emplace_back(file.name);
    return names;
  }

  std::shared_ptr<Node> ChildFor(const std::string& key, std::string_view name) final {
    const Setting<Settings>& file = *std::ranges::find(files_, key, &Setting<Settings>::name);
    const auto accept = [this, &file](Call& call, std::string_view text) {
      Alter(call, [&](Settings& settings) { file.parse(Trim(text), settings); });
    };
    return MakeTextFile(self(), name, table().IsLive() ? 0600 : 0400, KeeperOf(table()),
                        {[this, &file](Call& call) { return file.format(Current(call)) + '\n'; }, accept});
  }

  [[nodiscard]] mode_t ChildType() const final { return S_IFREG; }

  std::span<const Setting<Settings>> files_;
};

class TableSettingsDirectory final : public SettingsDirectory<TableSettings> {
 public:
  TableSettingsDirectory(const std::shared_ptr<TableNode>& table, std::string_view name)
      : SettingsDirectory(table, name, *table, TableSettingFiles()) {}

 private:
  TableSettings Current(Call& call) override { return Info(call).settings; }
  void Alter(Call& call, const std::function<void(TableSettings&)>& change) override {
    call.tree.database.AlterTable(LiveTable(), change);
  }
};

class FamilySettingsDirectory final : public SettingsDirectory<FamilySettings> {
 public:
  FamilySettingsDirectory(std::shared_ptr<DirectoryNode> parent, std::string_view name, TableNode& table,
                          std::string family)
      : SettingsDirectory(std::move(parent), name, table, FamilySettingFiles()), family_(std::move(family)) {}

 private:
  FamilySettings Current(Call& call) override {
    const TableInfo info = Info(call);
    const Family* family = info.FindFamily(family_);
    if (!family) throw Error(Fault::kNotFound, "the family no longer exists");
    return family->settings;
  }

  void Alter(Call& call, const std::function<void(FamilySettings&)>& change) override {
    call.tree.database.AlterFamily(LiveTable(), family_, change);
    // The kernel must learn when each cell now expires.
    MarkTableStale(call, table());
  }

  std::string family_;
};

class FamiliesDirectory final : public TableDirectory {
 public:
  FamiliesDirectory(const std::shared_ptr<TableNode>& table, std::string_view name)
      : TableDirectory(table, name, *table, HelpTopic::kSettings) {}

  void MakeDirectory(Call& call, std::string_view name, mode_t /*mode*/) override {
    call.tree.database.AddFamily(LiveTable(), {SchemaKeyOfName(name)});
  }

  void RemoveDirectory(Call& call, std::string_view name) override {
    call.tree.database.RemoveFamily(LiveTable(), SchemaKeyOfName(name));
    call.tree.nodes.Detach(*this, {true, name});
  }

 private:
  std::vector<std::string> Keys(Call& call) override {
    const TableInfo info = Info(call);
    if (info.families_hidden) {
      throw Error(Fault::kDenied, "this user may not read the table's schema")
          .WithRemedy("list a row to see its families, or get the CREATE or ADMIN grant on the table");
    }
    std::vector<std::string> names(info.families.size());
    std::ranges::transform(info.families, names.begin(), &Family::name);
    return names;
  }

  std::shared_ptr<Node> ChildFor(const std::string& key, std::string_view name) override {
    return std::make_shared<FamilySettingsDirectory>(self(), name, table(), key);
  }
};

class SnapshotsDirectory final : public TableDirectory {
 public:
  SnapshotsDirectory(const std::shared_ptr<TableNode>& table, std::string_view name)
      : TableDirectory(table, name, *table, HelpTopic::kSnapshots) {}

  void MakeDirectory(Call& call, std::string_view name, mode_t /*mode*/) override {
    call.tree.database.CreateSnapshot(LiveTable(), SchemaKeyOfName(name));
  }

  void RemoveDirectory(Call& call, std::string_view name) override {
    call.tree.database.RemoveSnapshot(LiveTable(), SchemaKeyOfName(name));
    call.tree.nodes.Detach(*this, {true, name});
  }

 private:
  std::vector<std::string> Keys(Call& call) override {
    const std::vector<SnapshotInfo> snapshots = call.tree.database.Snapshots(LiveTable());
    std::vector<std::string> names(snapshots.size());
    std::ranges::transform(snapshots, names.begin(), &SnapshotInfo::name);
    return names;
  }

  std::shared_ptr<Node> ChildFor(const std::string& key, std::string_view name) override {
    return std::make_shared<TableNode>(self(), std::string(name), true, Scope{.table = LiveTable(), .snapshot = key});
  }
};

std::string RegionsText(const TableView& view) {
  const auto name = [](const std::string& key) { return key.empty() ? key : NameOfKey(key, KeyKind::kRow); };
  std::string text = "start\tend\tserver\tfiles\tbytes\n";
  for (const RegionInfo& region : view.Regions()) {
    text += fmt::format("{}\t{}\t{}\t{}\t{}\n", name(region.start), name(region.stop), region.server, region.files,
                        region.bytes);
  }
  return text;
}

std::shared_ptr<Node> MakeWritingFile(const std::shared_ptr<TableNode>& shared, std::string_view name) {
  static constexpr auto kImports = std::to_array<std::pair<std::string_view, ImportFormat>>({
      {"@import.csv", ImportFormat::kCsv},
      {"@import.tsv", ImportFormat::kTsv},
      {"@import.jsonl", ImportFormat::kJsonLines},
      {"@import.records", ImportFormat::kRecords},
  });
  TableNode& table = *shared;
  const auto file = [&](HiddenFile::Opener open) {
    return std::make_shared<HiddenFile>(shared, name, 0600, KeeperOf(table), std::move(open));
  };
  for (const auto& import : kImports) {
    if (name == import.first)
      return file([&table, import](Call& call, int) { return OpenImport(call, table, import.second); });
  }
  if (name == "@mutate") return file([&table](Call& call, int flags) { return OpenMutate(call, table, flags); });
  if (name == "@snapshots") return std::make_shared<SnapshotsDirectory>(shared, name);
  if (name != "@ctl") return nullptr;
  return MakeTextFile(shared, name, 0600, KeeperOf(table),
                      {[](Call&) { return fmt::format("Write one command: {}\n", kCommands); },
                       [shared](Call& call, std::string_view text) { Control(call, shared, text); }});
}

}  // namespace

std::shared_ptr<Node> MakeTableFile(const std::shared_ptr<TableNode>& table, std::string_view name) {
  if (table->scope().IsSelection()) return nullptr;
  if (name == "@families") return std::make_shared<FamiliesDirectory>(table, name);
  if (name == "@settings") return std::make_shared<TableSettingsDirectory>(table, name);
  if (name == "@regions") {
    return MakeTextFile(table, name, 0400, KeeperOf(*table),
                        {[table](Call& call) { return RegionsText(*table->scope().Open(call.tree.database)); }});
  }
  return table->IsLive() ? MakeWritingFile(table, name) : nullptr;
}

}  // namespace cellfs
