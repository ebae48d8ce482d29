#include "fs/nodes/catalog_nodes.h"

#include "fs/nodes/mount_files.h"
#include "fs/nodes/table_node.h"

namespace cellfs {
namespace {

// The root or a namespace, now or at a past time.
class CatalogNode : public StoredDirectory {
 public:
  CatalogNode(std::shared_ptr<DirectoryNode> parent, std::string key, bool hidden, NamespaceId id,
              std::optional<TimeSpec> at)
      : StoredDirectory(std::move(parent), std::move(key), hidden), id_(id), at_(at) {}

  [[nodiscard]] bool StandsFor(const Node& fresh) const final {
    return id_ == static_cast<const CatalogNode&>(fresh).id_;
  }
  [[nodiscard]] bool IsLive() const final { return !at_ && !IsSystem(); }

 protected:
  std::optional<Directory> Describe(Call& call) final {
    auto info = call.tree.database.GetNamespace(id_, At(call));
    if (!info) return std::nullopt;
    const Owner& mounter = call.tree.options.mounter;
    // Either could show other users' data, with permissions that they have since taken back.
    if (label().hidden || IsSystem()) info->attributes.Update({.mode = 0500, .uid = mounter.uid, .gid = mounter.gid});
    return Directory{info->attributes, info->changed};
  }

  void SetAttributes(Call& call, const Attributes& changes) final {
    call.tree.database.SetNamespaceAttributes(id_, changes);
  }

  [[nodiscard]] virtual bool IsSystem() const { return false; }

  [[nodiscard]] std::optional<Timestamp> At(Call& call) const {
    return at_ ? std::optional(at_->Resolve(call.tree.database.Now())) : std::nullopt;
  }

  // This directory at the time in the name, if it is such a name.
  template <typename Same, typename... Rest>
  std::shared_ptr<Node> Past(Call& call, std::string_view name, Rest... rest) {
    constexpr std::string_view kWord = "@at=";
    if (!IsLive() || !name.starts_with(kWord)) return nullptr;
    const TimeSpec time = ParseTime(name.substr(kWord.size()), call.tree.traits.timestamp_unit);
    return std::make_shared<Same>(self(), std::string(name), true, id_, time, rest...);
  }

  template <typename Info>
  void ListEntries(const std::vector<Info>& entries, std::optional<std::string_view> after,
                   const EntrySink& sink) const {
    for (const Info& entry : entries) {
      if (after && entry.name <= *after) continue;
      if (!sink({NameOfKey(entry.name, KeyKind::kRow), entry.name, S_IFDIR, InodeOf(entry.name, entry.attributes)}))
        return;
    }
  }

  template <typename Id>
  static Id Existing(std::optional<Id> id) {
    if (!id) throw Error(Fault::kNotFound, "it no longer exists");
    return *id;
  }

  NamespaceId id_;
  std::optional<TimeSpec> at_;
};

class NamespaceNode final : public CatalogNode {
 public:
  NamespaceNode(std::shared_ptr<DirectoryNode> parent, std::string key, bool hidden, NamespaceId id,
                std::optional<TimeSpec> at, bool system)
      : CatalogNode(std::move(parent), std::move(key), hidden, id, at), system_(system) {}

  void List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) override {
    ListEntries(call.tree.database.Tables(id_, At(call)), after, sink);
  }

  void MakeDirectory(Call& call, std::string_view name, mode_t mode) override {
    call.tree.database.CreateTable(id_, SchemaKeyOfName(name), NewAttributes(call, S_IFDIR | mode));
  }

  void RemoveDirectory(Call& call, std::string_view name) override {
    CheckLive();
    const std::string key = SchemaKeyOfName(name);
    call.tree.database.RemoveTable(Existing(call.tree.database.FindTable(id_, key, {})));
    call.tree.nodes.Detach(*this, {.key = key});
    call.tree.OutlastLease(call, self());
  }

  void Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
              IfExists if_exists) override {
    const NamespaceId new_parent = Peer<NamespaceNode>(target).id_;
    const std::string key = SchemaKeyOfName(name);
    const std::string new_key = SchemaKeyOfName(new_name);
    Database& database = call.tree.database;
    database.MoveTable(Existing(database.FindTable(id_, key, {})), new_parent, new_key, if_exists);
    call.tree.nodes.Move(*this, key, target, new_key);
    call.tree.OutlastLease(call, self());
  }

 private:
  std::shared_ptr<Node> HiddenChild(Call& call, std::string_view name) override {
    return Past<NamespaceNode>(call, name, false);
  }

  std::shared_ptr<Node> StoredChild(Call& call, std::string_view name) override {
    std::string key = SchemaKeyOfName(name);
    const auto table = call.tree.database.FindTable(id_, key, At(call));
    if (!table) return nullptr;
    // Meta has no past.
    return MakeTableNode(self(), std::move(key),
                         {.table = *table, .at = system_ ? std::nullopt : at_, .system = system_});
  }

  [[nodiscard]] bool IsSystem() const override { return system_; }
  [[nodiscard]] HelpTopic Topic() const override { return HelpTopic::kNamespace; }

  bool system_;
};

class RootNode final : public CatalogNode {
 public:
  using CatalogNode::CatalogNode;

  void List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) override {
    ListEntries(call.tree.database.Namespaces(At(call)), after, sink);
  }

  void MakeDirectory(Call& call, std::string_view name, mode_t mode) override {
    call.tree.database.CreateNamespace(SchemaKeyOfName(name), NewAttributes(call, S_IFDIR | mode));
  }

  void RemoveDirectory(Call& call, std::string_view name) override {
    CheckLive();
    const std::string key = SchemaKeyOfName(name);
    call.tree.database.RemoveNamespace(Existing(call.tree.database.FindNamespace(key, {})));
    call.tree.nodes.Detach(*this, {.key = key});
    call.tree.OutlastLease(call, self());
  }

  void Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
              IfExists if_exists) override {
    Peer<RootNode>(target);
    const std::string key = SchemaKeyOfName(name);
    const std::string new_key = SchemaKeyOfName(new_name);
    call.tree.database.RenameNamespace(Existing(call.tree.database.FindNamespace(key, {})), new_key, if_exists);
    call.tree.nodes.Move(*this, key, target, new_key);
    call.tree.OutlastLease(call, self());
  }

 private:
  std::shared_ptr<Node> HiddenChild(Call& call, std::string_view name) override {
    auto past = Past<RootNode>(call, name);
    return past || !IsLive() ? past : MakeMountFile(self(), name);
  }

  std::shared_ptr<Node> StoredChild(Call& call, std::string_view name) override {
    std::string key = SchemaKeyOfName(name);
    const auto id = call.tree.database.FindNamespace(key, At(call));
    const bool system = key == kSystemNamespaceName;
    return id ? std::make_shared<NamespaceNode>(self(), std::move(key), false, *id, at_, system) : nullptr;
  }

  [[nodiscard]] HelpTopic Topic() const override { return HelpTopic::kRoot; }
};

}  // namespace

std::shared_ptr<DirectoryNode> MakeRoot() {
  return std::make_shared<RootNode>(nullptr, "", false, kRootNamespace, std::nullopt);
}

}  // namespace cellfs
