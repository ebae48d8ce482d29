#include "cluster/hbase/import.h"

#include <fmt/format.h>

#include <deque>
#include <future>
#include <thread>

#include "cluster/hbase/import_batch.h"
#include "cluster/hbase/row_plan.h"
#include "cluster/hbase/schema_changes.h"
#include "store/model/interruption.h"

namespace cellfs::hbase {
namespace {

// Cuts sorted cells into batches, and keeps a few on their way.
class Sender {
 public:
  Sender(Table& table, ServerClocks& clocks) : table_(table), clocks_(clocks), schema_(table.Schema()) {}

  void Add(const SpooledCell& cell) {
    // HBase warns of more than 5,000 rows in a call.
    constexpr size_t kRows = 4000;
    constexpr size_t kBytes = 2 << 20;
    constexpr size_t kRepeats = 1 << 16;
    constexpr size_t kBytesWithinRow = 16 << 20;
    if (!batch_.empty() && std::is_eq(CompareKeys(batch_.back(), cell))) {
      if (cell.timestamp != kServerTime) return;
      if (repeats_ >= kRepeats) {
        const size_t others = batch_.size() - repeats_;
        DropSurplus();
        repeats_ = batch_.size() - others;
      }
      ++repeats_;
    } else if (!batch_.empty()) {
      DropSurplus();
      const bool new_row = batch_.back().row != cell.row;
      rows_ += new_row;
      if (new_row ? rows_ >= kRows || bytes_ >= kBytes : bytes_ >= kBytesWithinRow) Send();
    }
    batch_.push_back(cell);
    bytes_ += cell.EncodedSize();
  }

  HiddenVersions Finish() {
    DropSurplus();
    if (!batch_.empty()) Send();
    while (!on_their_way_.empty()) AwaitOldest();
    return std::move(hidden_);
  }

 private:
  // Each repeat of a key takes a millisecond, so leave out those that the later ones would push out.
  void DropSurplus() {
    const size_t values = std::exchange(repeats_, 0) + 1;
    const FamilySchema* family = values > 1 && schema_ ? schema_->Find(batch_.back().family) : nullptr;
    if (!family || values <= family->settings.versions) return;
    batch_.erase(batch_.end() - static_cast<ptrdiff_t>(values), batch_.end() - std::max(family->settings.versions, 1U));
  }

  void Send() {
    constexpr size_t kAtOnce = 3;
    Interruption::Check();
    if (on_their_way_.size() == kAtOnce) AwaitOldest();
    on_their_way_.push_back(
        std::async(std::launch::async, [&table = table_, &clocks = clocks_, batch = std::exchange(batch_, {})] {
          return StoreBatch(table, clocks, batch);
        }));
    rows_ = bytes_ = 0;
  }

  void AwaitOldest() {
    hidden_.Add(on_their_way_.front().get());
    on_their_way_.pop_front();
  }

  Table& table_;
  ServerClocks& clocks_;
  std::shared_ptr<const TableSchema> schema_;
  std::vector<SpooledCell> batch_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  size_t repeats_ = 0;  // Of the last cell's key.
  std::deque<std::future<HiddenVersions>> on_their_way_;
  HiddenVersions hidden_;
};

class HBaseImport final : public Import {
 public:
  HBaseImport(Table& table, ServerClocks& clocks) : table_(table), clocks_(clocks) {}

  ImportFamily UseFamily(const Family& family) override {
    auto found = std::ranges::find(families_, family.name, &Family::name);
    if (found == families_.end()) {
      if (!table_.HasFamily(family.name)) {
        CheckFamiliesAreOpen(table_, family.name);
        CheckNewFamily(family);
        new_families_.push_back(family);
      }
      found = families_.insert(found, family);
    }
    return static_cast<ImportFamily>(found - families_.begin());
  }

  void BeginRecord(std::string_view row) override {
    CheckRowKey(row);
    row_ = row;
    record_is_counted_ = false;
  }

  void Add(const ImportedCell& imported) override {
    SpooledCell cell{{row_, families_.at(static_cast<size_t>(imported.family)).name, imported.qualifier}, imported.ttl};
    const std::string joined = imported.value.extents.empty() ? "" : imported.value.ReadAll();
    cell.value = imported.value.extents.empty() ? imported.value.tail : joined;
    CheckCell(cell);
    if (cell.ttl) CheckTtl(*cell.ttl);
    if (imported.timestamp) cell.timestamp = ToMillis(*imported.timestamp);
    spool_.Add(cell);
    records_ += !std::exchange(record_is_counted_, true);
    ++cells_;
  }

  ImportSummary Commit() override {
    const ImportSummary summary = Rehearse();
    for (const Family& family : new_families_) DeclareFamily(table_, family);
    // Also for the millisecond of an earlier write.
    std::this_thread::sleep_for(std::chrono::milliseconds(TimeToWait() + 1));
    HiddenVersions hidden;
    try {
      Sender sender(table_, clocks_);
      spool_.ForEach([&](const SpooledCell& cell) { sender.Add(cell); });
      hidden = sender.Finish();
    } catch (const Error& error) {
      throw Error(error.fault(), "{}; some rows may have been stored", error.what()).WithRemedy(error.remedy());
    }
    if (hidden.count == 0) return summary;
    throw Error(Fault::kNotPermitted, "HBase hides {} of the imported versions, and has stored the others: {}{}",
                hidden.count, fmt::join(hidden.first_few, ", "), hidden.count > hidden.first_few.size() ? ", ..." : "")
        .WithRemedy(
            "they lie behind tombstones or later versions: import into a new table, or raise @families/F/versions and "
            "compact first");
  }

  ImportSummary Rehearse() override {
    uint64_t rows = 0;
    KeyValue last;
    spool_.ForEach([&](const SpooledCell& cell) {
      rows += cell.row != last.row;
      if (cell.timestamp != kServerTime) {
        if (std::is_eq(CompareKeys(cell, last)) && cell.value != last.value) {
          throw Error(Fault::kInvalid, "{} of row {} has two values for the millisecond {}, so one would be lost",
                      NameOfColumn(cell.family, cell.qualifier), Quoted(cell.row), cell.timestamp);
        }
        if (!latest_ || cell.timestamp > latest_->timestamp) latest_ = cell;
      }
      last = cell;
    });
    TimeToWait();
    return {rows, cells_, records_ - rows};
  }

 private:
  // Until no version is dated in the future. Throws if that is long.
  Millis TimeToWait() {
    if (!latest_) return 0;
    Regions& regions = table_.IsPlanned() ? *table_.regions.meta() : table_.regions;
    const ServerTime time = regions.At(
        {latest_->row}, [&](const Region& region, Deadline /*deadline*/) { return clocks_.Read(*region.server); });
    if (time.IsFarAhead(latest_->timestamp)) throw FutureTimestamp(*latest_, time.now);
    return std::max<Millis>(latest_->timestamp - time.now, 0);
  }

  Table& table_;
  ServerClocks& clocks_;
  std::vector<Family> families_;
  std::vector<Family> new_families_;
  CellSpool spool_;
  std::string row_;
  bool record_is_counted_ = false;
  uint64_t records_ = 0;
  uint64_t cells_ = 0;
  std::optional<KeyValue> latest_;  // Of those with a timestamp.
};

}  // namespace

std::unique_ptr<Import> BeginImport(Table& table, ServerClocks& clocks) {
  return std::make_unique<HBaseImport>(table, clocks);
}

}  // namespace cellfs::hbase
