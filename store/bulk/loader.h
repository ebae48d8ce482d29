#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "store/bulk/spool.h"
#include "store/model/import.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

// Brings any number of entries into one table in one commit: through the log if they are few, and otherwise as
// store files. Entries of one column apply in the order that they were added; those of a family's tombstones and of
// its cells have no order between them.
class Loader {
 public:
  Loader(Core& core, Upkeep& upkeep, std::shared_ptr<Table> table);

  // The commit declares the family if the table lacks it. None stands for the rows' own directory records.
  ImportFamily Use(const std::optional<Family>& family);
  // The commit makes this change first.
  void AlterSchema(std::function<void(TableSchema&)> change) { alter_ = std::move(change); }
  // No row will come or go, so the table's own directory keeps its mtime.
  void KeepRows() { rows_change_ = false; }

  // A put whose timestamp is kAtCommit is a plain write: it becomes the newest version, and inherits attributes.
  void Add(ImportFamily family, const Entry& entry, ValueView value = {});

  // Does the long part ahead, while others still write. Stage does it again if they have spoilt the result.
  void Prepare();
  // Adds all to `batch`. The table's lock must be held until that is committed, and this object must last as long.
  void Stage(Batch& batch);

  // Takes a pass of its own before Stage.
  uint64_t CountRows();
  [[nodiscard]] uint64_t bytes() const { return spool_.bytes(); }
  [[nodiscard]] bool empty() const { return bytes() == 0; }

 private:
  using Sink = std::function<void(ImportFamily, const Entry&)>;

  // The files for a range of rows that no region boundary crossed when they were written.
  struct Part {
    RowRange rows;
    std::vector<std::pair<ImportFamily, std::shared_ptr<StoreFile>>> files;
  };

  // What was assumed when the files were written.
  struct Assumed {
    uint64_t access_changes = 0;
    std::vector<std::pair<FamilyId, uint32_t>> families;  // With the versions that each keeps.

    bool operator==(const Assumed&) const = default;
  };

  // The table's schema as the commit will leave it. Throws if the table forbids that.
  [[nodiscard]] TableSchema FutureSchema(const TableSchema& schema) const;
  [[nodiscard]] bool IsSmall() const { return bytes() <= core_.options().logged_import_bytes; }
  [[nodiscard]] const FamilyLayout& LayoutOf(ImportFamily family, const TableSchema& schema) const;
  void ChangeSchema(TableSchema& schema) const;
  // None while a version is dated in the future, since plain writes must then be placed after it one by one.
  [[nodiscard]] std::optional<Assumed> Assume(const ViewBasis& basis) const;
  void Walk(const ViewBasis& basis, const TableSchema& schema, const Sink& sink);
  void WriteFiles(const ViewBasis& basis);
  void StageFiles(Batch& batch);
  void Install(TableState& state, Timestamp commit);

  Core& core_;
  Upkeep& upkeep_;
  std::shared_ptr<Table> table_;
  std::vector<std::optional<Family>> families_;
  std::function<void(TableSchema&)> alter_;
  bool rows_change_ = true;
  bool sets_access_ = false;  // Some versions bring their own mode or owner.

  Spool spool_;
  std::set<std::shared_ptr<const ChunkSource>> packs_;
  Encoder value_;

  std::optional<uint64_t> rows_;
  std::optional<uint64_t> last_plain_step_;
  std::optional<Assumed> assumed_;
  std::vector<Part> parts_;
};

}  // namespace cellfs
