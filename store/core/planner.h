#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/core/batch.h"
#include "store/core/core.h"
#include "store/model/mutation.h"

namespace cellfs {

// Gives a value the shape in which a table stores it: a short tail, and chunks in that table's own packs.
void FitValue(Value& value, TableId table, PackWriter& packs);
// Makes `value` the entry's. `buffer` must outlive the entry.
void SetValue(Entry& entry, ValueView value, Encoder& buffer);

// Turns the operations on one row into entries, reading the row where it must. The row's lock must be held.
class Planner {
 public:
  // `basis` may have a schema that the same batch is about to bring in.
  Planner(Core& core, Table& table, const ViewBasis& basis, std::string_view row, bool keep_directories, Batch& batch);

  void Check(const Condition& condition);
  void Apply(std::span<const Operation> operations);
  [[nodiscard]] std::optional<Version> Newest(const Column& column);
  // After the last operation.
  void Finish();
  [[nodiscard]] std::span<const int64_t> counters() const { return result_.counters; }
  // After the commit.
  MutationResult Result(Timestamp commit) &&;

 private:
  using ColumnKey = std::tuple<FamilyId, Slot, std::string>;

  // A family directory whose cells change.
  struct Touched {
    std::optional<RegionReader::FoundDirectory> before;
    std::optional<std::string> created;  // The qualifier of a new cell.
    bool deleted = false;
  };

  void Plan(const Put& put);
  void Plan(const Add& add);
  void Plan(const DeleteVersion& removal);
  void Plan(const DeleteColumn& removal);
  void Plan(const DeleteFamily& removal);
  void Plan(const DeleteFamilyVersion& removal);
  void Plan(const DeleteRow& removal);
  void Plan(const SetCellAttributes& change);
  void Plan(const MakeDirectory& make);
  void Plan(const RemoveDirectory& removal);
  void Plan(const SetDirectoryAttributes& change);

  void WritePut(const FamilyLayout& family, std::string_view qualifier, Version& version, bool is_newest);
  void WriteTombstone(const FamilyLayout& family, EntryType type, std::string_view qualifier, Timestamp timestamp);
  // No family means the row's own directory.
  void WriteDirectory(const FamilyLayout* family, const Attributes& attributes, bool pinned,
                      std::string_view witness = {}, bool rows_changed = false);
  // After a family directory came or went.
  void RewriteRowDirectory(const std::optional<RegionReader::FoundDirectory>& before, bool empty);
  void FinishDirectory(const FamilyLayout& family, const Touched& touched);
  // Gives the entry a step that orders it after those that it could meet, and adds it to the batch.
  void Write(const FamilyLayout& family, Entry entry, bool rows_changed = false);
  void StepPast(const FamilyLayout& family, Slot slot, std::string_view qualifier);

  // Sees the entries written so far.
  RegionReader Reader();
  Touched& Touch(const FamilyLayout& family);
  [[nodiscard]] const FamilyLayout* LayoutOf(const std::optional<std::string>& family) const;
  RegionReader::FoundDirectory ExistingDirectory(const FamilyLayout* family);

  Core& core_;
  Table& table_;
  const ViewBasis& basis_;
  const TableSchema& schema_;
  const Region& region_;
  std::string_view row_;
  bool keep_directories_;
  Batch& batch_;
  Timestamp provisional_commit_;  // The real one is no earlier.

  size_t first_unseen_item_;
  std::optional<MemStore> pending_;
  uint64_t step_ = 0;
  // A later operation may refer to a plain write's timestamp, which then cannot wait for the commit.
  bool dates_puts_ = false;
  // What this step has written to. Most mutations write once, and need no set.
  std::optional<ColumnKey> last_column_;
  std::set<ColumnKey, std::less<>> earlier_columns_;
  std::map<const FamilyLayout*, Touched> touched_;
  // Read when a family directory is about to appear.
  std::optional<std::optional<RegionReader::FoundDirectory>> row_before_;
  std::vector<Value> held_;  // Their packs must last until the commit.
  MutationResult result_;
  uint64_t written_step_ = 0;
  Retention written_rule_;
};

}  // namespace cellfs
