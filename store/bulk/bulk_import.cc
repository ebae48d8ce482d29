#include "store/bulk/bulk_import.h"

#include <array>

#include "store/bulk/loader.h"

namespace cellfs {
namespace {

class BulkImport final : public Import {
 public:
  BulkImport(Core& core, Upkeep& upkeep, TableId table, const Attributes& attributes, Rider rider)
      : core_(core),
        upkeep_(upkeep),
        table_(core.UserTable(table)),
        loader_(core, upkeep, table_),
        attributes_(EncodeAttributes(attributes)),
        rider_(std::move(rider)) {}

  ImportFamily UseFamily(const Family& family) override { return loader_.Use(family); }

  void BeginRecord(std::string_view row) override {
    CheckRowKey(row);
    entry_.row = row_ = row;
    record_counted_ = false;
  }

  void Add(const ImportedCell& cell) override {
    if (!record_counted_) CheckRowKey(row_);
    CheckQualifier(cell.qualifier);
    if (cell.timestamp) CheckTimestamp(*cell.timestamp);
    if (cell.ttl) CheckTtl(*cell.ttl);
    entry_.qualifier = cell.qualifier;
    entry_.timestamp = cell.timestamp.value_or(kAtCommit);
    entry_.ttl = cell.ttl.value_or(Duration::zero());
    if (cell.attributes) own_attributes_ = EncodeAttributes(*cell.attributes);
    entry_.attributes = cell.attributes ? own_attributes_ : attributes_;

    constexpr uint64_t kBytesBetweenChecks = 1 << 20;
    unchecked_bytes_ += row_.size() + cell.qualifier.size() + cell.value.tail.size();
    if (unchecked_bytes_ >= kBytesBetweenChecks) upkeep_.space.CheckRoom(std::exchange(unchecked_bytes_, 0));
    loader_.Add(cell.family, entry_, cell.value);
    ++cells_;
    if (!std::exchange(record_counted_, true)) ++records_;
  }

  ImportSummary Commit() override {
    upkeep_.Write(std::min(loader_.bytes(), core_.options().logged_import_bytes), WriteKind::kAdds, [&] {
      loader_.Prepare();
      Batch batch;
      const TableLock lock(*table_);
      loader_.Stage(batch);
      if (rider_) rider_(batch, std::array{static_cast<int64_t>(loader_.CountRows())});
      core_.Commit(batch);
    });
    if (core_.options().sync) core_.log().Sync();
    return Rehearse();
  }

  ImportSummary Rehearse() override {
    const uint64_t rows = loader_.CountRows();
    return {.rows = rows, .cells = cells_, .repeated_keys = records_ - rows};
  }

 private:
  Core& core_;
  Upkeep& upkeep_;
  std::shared_ptr<Table> table_;
  Loader loader_;
  std::string attributes_;
  Rider rider_;
  std::string own_attributes_;
  std::string row_;
  Entry entry_ = Entry::Of(EntryType::kPut, {});
  bool record_counted_ = false;
  uint64_t records_ = 0;
  uint64_t cells_ = 0;
  uint64_t unchecked_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Import> MakeImport(Core& core, Upkeep& upkeep, TableId table, const Attributes& attributes,
                                   Rider rider) {
  core.log().ThrowIfFailed();
  return std::make_unique<BulkImport>(core, upkeep, table, attributes, std::move(rider));
}

}  // namespace cellfs
