#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "store/core/batch.h"
#include "store/core/log.h"
#include "store/core/meta.h"
#include "store/core/options.h"
#include "store/region/view.h"

namespace cellfs {

// The tables' states, and the one way to change them: a commit, which is one record in the log.
// Since data and meta share that log, what survives a crash is always a prefix of the commits.
//
// Locks, outermost first: Compactor's, Catalog's, row locks, Flusher's, the commit lock, the state lock.
class Core {
 public:
  // What a moment in which nothing commits shows.
  struct Still {
    Timestamp time = 0;  // Later than every commit so far, and earlier than the next.
    FileId log{};
  };

  struct TableAndState {
    std::shared_ptr<Table> table;
    std::shared_ptr<const TableState> state;
  };

  Core(std::shared_ptr<FileSet> files, EngineOptions options, std::map<TableId, TableState> tables, Notes notes);

  // Until this, nothing can commit. `on_commit` runs after each, and must be quick.
  void StartLog(const LogHeader& header, std::function<void()> on_commit);

  [[nodiscard]] const EngineOptions& options() const { return options_; }
  [[nodiscard]] const std::shared_ptr<FileSet>& files() const { return files_; }
  [[nodiscard]] HybridClock& clock() const { return files_->clock(); }
  [[nodiscard]] PackWriter& packs() { return packs_; }
  // Throws kReadOnly if there is none.
  [[nodiscard]] Log& log();
  [[nodiscard]] uint64_t memstore_bytes() const { return memstore_bytes_.load(std::memory_order_relaxed); }
  [[nodiscard]] Timestamp last_write() const { return last_write_.load(std::memory_order_relaxed); }
  // Counts the commits that changed meta.
  [[nodiscard]] uint64_t meta_changes() const { return meta_changes_; }

  // Namespaces and dropped tables too.
  [[nodiscard]] std::vector<TableAndState> AllTables() const;
  // For long work, which must not hold on to old states and their files.
  [[nodiscard]] std::vector<std::shared_ptr<Table>> Tables() const;
  [[nodiscard]] std::optional<TableAndState> FindTable(TableId id) const;
  [[nodiscard]] std::optional<TableId> FindByName(NamespaceId parent, std::string_view name) const;
  // In order of name, without dropped ones.
  [[nodiscard]] std::vector<TableId> Children(NamespaceId parent) const;
  // Throws unless it is there and users may change it.
  [[nodiscard]] std::shared_ptr<Table> UserTable(TableId id) const;
  [[nodiscard]] std::shared_ptr<const TableState> StateOf(const Table& table) const;
  // The table as it is now, even if dropped.
  [[nodiscard]] ViewBasis Present(TableId id) const;

  [[nodiscard]] std::optional<Note> FindNote(std::string_view key) const;
  [[nodiscard]] Notes AllNotes() const;

  Timestamp Commit(Batch& batch);
  Timestamp Commit(std::shared_ptr<Table> table, Batch::Edit edit);
  // Runs `action` while nothing commits.
  void Pause(const std::function<void(const Still&)>& action);
  // Puts on disk all that these files need, so that a commit may name them.
  void MakeDurable(std::span<const std::shared_ptr<StoreFile>> files);
  // For MemStores that a commit has replaced by files.
  void ReleaseMemory(uint64_t bytes) { memstore_bytes_ -= bytes; }
  // For a write that commits nothing yet.
  void NoteWrite();

  // While this is set, flushes and compactions write no history.
  std::atomic<bool> short_of_space = false;
  // What all imports together hold in memory.
  std::atomic<uint64_t> spooled_bytes = 0;

 private:
  class Committer;
  using Name = std::pair<NamespaceId, std::string>;

  // With the state lock.
  void Publish(const std::shared_ptr<Table>& table, std::shared_ptr<const TableState> state);

  std::shared_ptr<FileSet> files_;
  EngineOptions options_;
  PackWriter packs_;
  std::optional<Log> log_;
  std::function<void()> on_commit_;
  std::atomic<uint64_t> memstore_bytes_ = 0;
  std::atomic<Timestamp> last_write_ = 0;
  std::atomic<uint64_t> meta_changes_ = 0;

  std::mutex commit_mutex_;
  CommitRecordBuilder record_;

  mutable std::mutex state_mutex_;
  std::map<TableId, std::shared_ptr<Table>> tables_;
  std::map<Name, TableId> names_;
  Notes notes_;
  Timestamp visible_ = 0;  // The last commit that is applied in full.
};

// Throws kNotFound if the table has been dropped.
void CheckNotDropped(const TableSchema& schema);

}  // namespace cellfs
