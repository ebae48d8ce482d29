#include "fs/nodes/version_nodes.h"

#include "fs/nodes/cell_node.h"

namespace cellfs {
namespace {

class VersionFile final : public CellNode {
 public:
  // Within QUALIFIER@/ it can be written, and beside the cell it cannot.
  enum class Place : uint8_t { kBesideCell, kInVersions };

  VersionFile(std::shared_ptr<DirectoryNode> parent, std::string_view name, Place place, std::string qualifier,
              Timestamp timestamp)
      : CellNode(std::move(parent), std::string(name), true),
        place_(place),
        qualifier_(std::move(qualifier)),
        timestamp_(timestamp) {}

 private:
  [[nodiscard]] FamilyNode& family() const override {
    return static_cast<FamilyNode&>(place_ == Place::kBesideCell ? *parent() : *parent()->parent());
  }
  [[nodiscard]] const std::string& qualifier() const override { return qualifier_; }
  [[nodiscard]] std::optional<Timestamp> timestamp() const override { return timestamp_; }

  void CheckWritable() const override {
    CellNode::CheckWritable();
    if (place_ == Place::kBesideCell) throw VersionNameRefusal(key());
  }

  Place place_;
  std::string qualifier_;
  Timestamp timestamp_;
};

// It exists even without the cell, so that a new cell can be written at a timestamp.
class VersionsDirectory final : public DirectoryNode {
 public:
  VersionsDirectory(std::shared_ptr<FamilyNode> family, std::string_view name, std::string qualifier)
      : DirectoryNode(std::move(family), std::string(name), true), qualifier_(std::move(qualifier)) {}

  std::optional<Status> GetStatus(Call& call) override {
    const std::vector<Version> versions = Versions(call);
    std::optional<Status> status = versions.empty() ? family().GetStatus(call) : StatusLike(call, versions.front());
    if (status) {
      status->inode = PlaceInode();
      status->valid_until = status->name_valid_until = 0;
    }
    return status;
  }

  std::shared_ptr<Node> Child(Call& call, std::string_view name) override {
    if (name == "@help") return MakeHelpFile(self(), HelpTopic::kFamily);
    return ParseTimestamp(name) ? FileFor(name, TimestampOf(call, name)) : nullptr;
  }

  void List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) override {
    const std::optional<Timestamp> last = after ? ParseTimestamp(*after) : std::nullopt;
    for (const Version& version : Versions(call)) {
      const int64_t shown = version.timestamp / call.tree.traits.timestamp_unit.count();
      if (last && shown >= *last) continue;
      const std::string name = std::to_string(shown);
      if (!sink({name, name, S_IFREG, DerivedInode(PlaceInode(), name, true)})) return;
    }
  }

  Created Create(Call& call, std::string_view name, mode_t mode, int flags) override {
    const Attributes attributes = family().NewAttributes(call, S_IFREG | mode);
    return CellNode::Create(call, FileFor(name, TimestampOf(call, name)), attributes, flags);
  }

  void Unlink(Call& call, std::string_view name) override {
    family().RemoveVersion(call, qualifier_, TimestampOf(call, name));
    call.tree.nodes.Detach(*this, {true, name});
  }

  [[nodiscard]] Error Refusal() const override { return family().Refusal(); }

 private:
  // Whoever may read or write the cell may do so here.
  static Status StatusLike(Call& call, const Version& newest) {
    Status status = call.tree.usual.Expand(S_IFREG, newest.attributes, newest.timestamp, newest.commit);
    const mode_t read = status.mode & 0444;
    const mode_t write = status.mode & 0222;
    status.mode = S_IFDIR | read | write | (read >> 2) | (write >> 1);
    return status;
  }

  static Timestamp TimestampOf(Call& call, std::string_view name) {
    const Duration unit = call.tree.traits.timestamp_unit;
    const auto timestamp = ParseTimestamp(name);
    if (!timestamp) {
      throw Error(Fault::kInvalid, "{} is no timestamp", Quoted(name))
          .WithRemedy(fmt::format("name a version by its {} since 1970, as date +%s%{}N prints them", NameOfUnit(unit),
                                  unit == kMillisecond ? 3 : 6));
    }
    return ToMicroseconds(*timestamp, unit);
  }

  [[nodiscard]] FamilyNode& family() const { return static_cast<FamilyNode&>(*parent()); }

  std::vector<Version> Versions(Call& call) const {
    const Scope& scope = family().scope();
    Database& database = call.tree.database;
    return scope.Versions(database, *scope.Open(database), family().row().key(), {family().key(), qualifier_});
  }

  std::shared_ptr<VersionFile> FileFor(std::string_view name, Timestamp timestamp) {
    return std::make_shared<VersionFile>(self(), name, VersionFile::Place::kInVersions, qualifier_, timestamp);
  }

  std::string qualifier_;
};

}  // namespace

std::shared_ptr<Node> MakeVersionNode(std::shared_ptr<FamilyNode> family, std::string_view name, std::string qualifier,
                                      std::optional<Timestamp> timestamp) {
  if (!timestamp) return std::make_shared<VersionsDirectory>(std::move(family), name, std::move(qualifier));
  return std::make_shared<VersionFile>(std::move(family), name, VersionFile::Place::kBesideCell, std::move(qualifier),
                                       *timestamp);
}

Error VersionNameRefusal(std::string_view name) {
  return Error(Fault::kInvalid, "a name that ends in '@' and a number is a version, which can only be read or removed")
      .WithRemedy(fmt::format("write QUALIFIER@/TIMESTAMP to put a version; a cell with this very key is named {}",
                              NameOfKey(name, KeyKind::kQualifier)));
}

}  // namespace cellfs
