#include "fs/records/import.h"

#include <map>

#include "fs/records/failure_latch.h"
#include "fs/records/record_stream.h"
#include "fs/records/text_reader.h"
#include "fs/text/units.h"
#include "store/model/draft.h"

namespace cellfs {
namespace {

ReadOptions OptionsFor(const TableInfo& table, ImportFormat format) {
  std::vector<std::string> families;
  families.reserve(table.families.size());
  for (const Family& family : table.families) families.push_back(family.name);
  ReadOptions options{.format = TextFormat::kJsonLines, .family = DefaultFamily(families)};
  if (format == ImportFormat::kCsv) options.format = TextFormat::kCsv;
  if (format == ImportFormat::kTsv) options.format = TextFormat::kTsv;
  return options;
}

}  // namespace

// Collects records in the database's current batch.
class BatchSink : public RecordSink {
 public:
  BatchSink(Database& database, TableId table, const Attributes& for_new_cells)
      : database_(database), table_(table), for_new_cells_(for_new_cells) {}

  void Declare(const Family& family) override {
    if (!families_.contains(family.name)) families_.emplace(family.name, Batch().UseFamily(family));
  }

  void AddLeadingBytes(std::string_view bytes) override {
    if (!large_value_)
      large_value_.emplace([this](std::string_view chunk) { return database_.WriteChunk(table_, chunk); });
    constexpr size_t kChunkSize = 1 << 20;
    for (size_t at = 0; at < bytes.size(); at += kChunkSize) large_value_->Append(bytes.substr(at, kChunkSize));
  }

  void Add(const Record& record) override {
    Import& batch = Batch();
    batch.BeginRecord(record.row);
    ImportedCell imported{.ttl = record.ttl};
    if (record.timestamp) imported.timestamp = ToMicroseconds(*record.timestamp, database_.traits().timestamp_unit);
    if (record.attributes) imported.attributes = &(given_attributes_ = Permitted(*record.attributes));
    for (const RecordCell& cell : record.cells) {
      imported.family = NumberOf(cell.family);
      imported.qualifier = cell.qualifier;
      imported.value = {.tail = cell.value};
      if (large_value_ || cell.value.size() > kMaxInlineSize) {
        AddLarge(imported);
      } else {
        batch.Add(imported);
      }
    }
  }

  ImportSummary Commit(ImportMode mode) {
    if (batch_) summary_ = mode == ImportMode::kStore ? batch_->Commit() : batch_->Rehearse();
    batch_.reset();
    families_.clear();
    last_family_ = nullptr;
    return summary_;
  }

 private:
  Import& Batch() {
    if (!batch_) batch_ = database_.BeginImport(table_, for_new_cells_);
    return *batch_;
  }

  ImportFamily NumberOf(std::string_view family) {
    if (last_family_ == nullptr || !SameName(last_family_->first, family)) {
      auto found = families_.find(family);
      if (found == families_.end())
        found = families_.emplace(family, batch_->UseFamily({.name = std::string(family)})).first;
      last_family_ = &*found;
    }
    return last_family_->second;
  }

  void AddLarge(ImportedCell cell) {
    AddLeadingBytes(cell.value.tail);
    const Value value = large_value_->Finish();
    large_value_.reset();
    cell.value = value.view();
    batch_->Add(cell);
  }

  // As with tar, a user cannot give cells away. Root can, and so can the usual owner, whose store it is.
  [[nodiscard]] Attributes Permitted(Attributes attributes) const {
    if (for_new_cells_.uid.value_or(0) != 0) {
      attributes.uid = for_new_cells_.uid;
      attributes.gid = for_new_cells_.gid;
    }
    return attributes;
  }

  Database& database_;
  TableId table_;
  Attributes for_new_cells_;
  Attributes given_attributes_;
  ImportSummary summary_;  // Of the last batch.

  std::unique_ptr<Import> batch_;
  std::map<std::string, ImportFamily, std::less<>> families_;
  const std::pair<const std::string, ImportFamily>* last_family_ = nullptr;
  std::optional<Draft> large_value_;
};

struct Importer::State {
  BatchSink sink;
  RecordDecoder decoder{sink};
  std::unique_ptr<RecordReader> text_reader;
  FailureLatch latch;

  RecordReader& reader() { return text_reader ? *text_reader : decoder; }
};

Importer::Importer(Database& database, TableId table, ImportFormat format, Attributes for_new_cells)
    : state_(new State{.sink = {database, table, for_new_cells}}) {
  if (format == ImportFormat::kRecords) return;
  ReadOptions options = OptionsFor(database.Read(table)->info(), format);
  options.timestamp_unit = database.traits().timestamp_unit;
  state_->text_reader = MakeTextReader(std::move(options), state_->sink);
}

Importer::~Importer() = default;

void Importer::Feed(std::string_view bytes) {
  state_->latch.Run([&] { state_->reader().Feed(bytes); });
}

bool Importer::AtRecordBoundary() const { return state_->reader().AtRecordBoundary(); }

ImportSummary Importer::Commit() {
  return state_->latch.Run([&] {
    state_->reader().Finish();
    return state_->sink.Commit(state_->decoder.mode());
  });
}

std::string SummaryLine(const ImportSummary& summary) {
  return fmt::format("{{\"ok\":true,\"rows\":{},\"cells\":{},\"repeated_keys\":{}}}\n", summary.rows, summary.cells,
                     summary.repeated_keys);
}

}  // namespace cellfs
