#pragma once

#include "store/model/database.h"

namespace cellfs {

// Passes every call but traits on, so that a test need override only those that it changes.
class ForwardingDatabase : public Database {
 public:
  explicit ForwardingDatabase(Database& inner) : inner_(inner) {}

  Timestamp Now() override { return inner_.Now(); }
  std::vector<NamespaceInfo> Namespaces(std::optional<Timestamp> at) override { return inner_.Namespaces(at); }
  std::optional<NamespaceInfo> GetNamespace(NamespaceId id, std::optional<Timestamp> at) override {
    return inner_.GetNamespace(id, at);
  }
  std::optional<NamespaceId> FindNamespace(std::string_view name, std::optional<Timestamp> at) override {
    return inner_.FindNamespace(name, at);
  }
  std::vector<TableInfo> Tables(NamespaceId parent, std::optional<Timestamp> at) override {
    return inner_.Tables(parent, at);
  }
  std::optional<TableId> FindTable(NamespaceId parent, std::string_view name, std::optional<Timestamp> at) override {
    return inner_.FindTable(parent, name, at);
  }
  NamespaceId CreateNamespace(std::string_view name, const Attributes& attributes) override {
    return inner_.CreateNamespace(name, attributes);
  }
  void RemoveNamespace(NamespaceId id) override { inner_.RemoveNamespace(id); }
  void RenameNamespace(NamespaceId id, std::string_view name, IfExists if_exists) override {
    inner_.RenameNamespace(id, name, if_exists);
  }
  void SetNamespaceAttributes(NamespaceId id, const Attributes& changes) override {
    inner_.SetNamespaceAttributes(id, changes);
  }
  TableId CreateTable(NamespaceId parent, std::string_view name, const Attributes& attributes) override {
    return inner_.CreateTable(parent, name, attributes);
  }
  void RemoveTable(TableId id) override { inner_.RemoveTable(id); }
  void DropTable(TableId id) override { inner_.DropTable(id); }
  void TruncateTable(TableId id) override { inner_.TruncateTable(id); }
  void MoveTable(TableId id, NamespaceId parent, std::string_view name, IfExists if_exists) override {
    inner_.MoveTable(id, parent, name, if_exists);
  }
  void SetTableAttributes(TableId id, const Attributes& changes) override { inner_.SetTableAttributes(id, changes); }
  void AlterTable(TableId id, const std::function<void(TableSettings&)>& change) override {
    inner_.AlterTable(id, change);
  }
  void AddFamily(TableId id, const Family& family) override { inner_.AddFamily(id, family); }
  void AlterFamily(TableId id, std::string_view family, const std::function<void(FamilySettings&)>& change) override {
    inner_.AlterFamily(id, family, change);
  }
  void RemoveFamily(TableId id, std::string_view family) override { inner_.RemoveFamily(id, family); }
  void DropFamily(TableId id, std::string_view family) override { inner_.DropFamily(id, family); }
  std::shared_ptr<const TableView> Read(TableId id, const Moment& moment) override { return inner_.Read(id, moment); }
  MutationResult Mutate(TableId id, const Mutation& mutation) override { return inner_.Mutate(id, mutation); }
  Extent WriteChunk(TableId id, std::string_view bytes) override { return inner_.WriteChunk(id, bytes); }
  std::unique_ptr<Import> BeginImport(TableId id, const Attributes& attributes) override {
    return inner_.BeginImport(id, attributes);
  }
  void CheckRoom(uint64_t bytes) override { inner_.CheckRoom(bytes); }
  void CheckPut(const CellAddress& cell, std::optional<Timestamp> timestamp) override {
    inner_.CheckPut(cell, timestamp);
  }
  void Sync() override { inner_.Sync(); }
  MutationResult MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                          std::vector<Operation> first) override {
    return inner_.MoveCell(from, to, if_exists, std::move(first));
  }
  void MoveDirectory(const DirectoryAddress& from, const DirectoryAddress& to, IfExists if_exists) override {
    inner_.MoveDirectory(from, to, if_exists);
  }
  void Flush(TableId id) override { inner_.Flush(id); }
  void Compact(TableId id) override { inner_.Compact(id); }
  void Split(TableId id, std::optional<std::string_view> row) override { inner_.Split(id, row); }
  void Merge(TableId id, std::string_view row) override { inner_.Merge(id, row); }
  std::vector<SnapshotInfo> Snapshots(TableId id) override { return inner_.Snapshots(id); }
  void CreateSnapshot(TableId id, std::string_view name) override { inner_.CreateSnapshot(id, name); }
  void RemoveSnapshot(TableId id, std::string_view name) override { inner_.RemoveSnapshot(id, name); }
  void Restore(TableId id, const Moment& moment, std::string_view prefix) override {
    inner_.Restore(id, moment, prefix);
  }
  void Purge(TableId id) override { inner_.Purge(id); }
  std::unique_ptr<BackupImage> Backup() override { return inner_.Backup(); }
  Space GetSpace() override { return inner_.GetSpace(); }
  std::vector<Metric> Metrics() override { return inner_.Metrics(); }

 private:
  Database& inner_;
};

}  // namespace cellfs
