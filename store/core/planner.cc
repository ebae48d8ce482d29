#include "store/core/planner.h"

#include <algorithm>

#include "store/core/counter.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

std::string Named(const Column& column) { return Quoted(column.family + ':' + column.qualifier); }

bool MayReuseTimestamp(const Operation& operation) {
  const auto* put = std::get_if<Put>(&operation);
  return put ? put->amends || put->timestamp
             : std::holds_alternative<SetCellAttributes>(operation) || std::holds_alternative<DeleteVersion>(operation);
}

bool HoldsText(const Version& version, std::string_view expected) {
  const uint64_t size = version.value.size();
  if (size != expected.size() && size != expected.size() + 1) return false;
  const std::string stored = version.value.view().ReadAll();
  return stored.starts_with(expected) && (size == expected.size() || stored.back() == '\n');
}

bool SameAccess(const Attributes& one, const Attributes& other) {
  return one.mode == other.mode && one.uid == other.uid && one.gid == other.gid;
}

}  // namespace

void FitValue(Value& value, TableId table, PackWriter& packs) {
  CheckValueSize(value.size());
  const bool foreign = !std::ranges::all_of(value.extents, [&](const Extent& it) { return packs.Owns(table, it); });
  if (foreign || value.tail.size() > kMaxInlineSize) value = {CopyToChunks(value.view(), packs.For(table))};
}

void SetValue(Entry& entry, ValueView value, Encoder& buffer) {
  entry.chunked = !value.extents.empty();
  entry.value = value.tail;
  if (!entry.chunked) return;
  buffer.Clear();
  StoreValue(value).Encode(buffer);
  entry.value = buffer.view();
}

Planner::Planner(Core& core, Table& table, const ViewBasis& basis, std::string_view row, bool keep_directories,
                 Batch& batch)
    : core_(core),
      table_(table),
      basis_(basis),
      schema_(*basis.schema),
      region_(basis.state->RegionOf(row)),
      row_(row),
      keep_directories_(keep_directories),
      batch_(batch),
      provisional_commit_(basis.point.now + 1),
      first_unseen_item_(batch.items().size()) {
  CheckNotDropped(schema_);
  CheckRowKey(row);
}

void Planner::Check(const Condition& condition) {
  const std::optional<Version> newest = Newest(condition.column);
  switch (condition.test) {
    case Condition::Test::kAbsent:
      if (newest) throw Error(Fault::kExists, "the cell {} exists", Named(condition.column));
      return;
    case Condition::Test::kPresent:
      if (!newest) throw Error(Fault::kNotFound, "the cell {} does not exist", Named(condition.column));
      return;
    case Condition::Test::kEquals:
      if (condition.value ? newest && HoldsText(*newest, *condition.value) : !newest) return;
      break;
    case Condition::Test::kNewestIs:
      if (newest && newest->timestamp == condition.timestamp) return;
      break;
  }
  throw Error(Fault::kConditionFailed, "the condition on {} does not hold", Named(condition.column));
}

void Planner::Apply(std::span<const Operation> operations) {
  dates_puts_ = operations.size() > 1 && std::ranges::any_of(operations.subspan(1), MayReuseTimestamp);
  for (const Operation& operation : operations) std::visit([this](const auto& it) { Plan(it); }, operation);
}

std::optional<Version> Planner::Newest(const Column& column) {
  return Reader().Newest(row_, schema_.Layout(column.family), column.qualifier);
}

void Planner::Finish() {
  for (const auto& [family, touched] : touched_) FinishDirectory(*family, touched);
  touched_.clear();
  row_before_.reset();
}

MutationResult Planner::Result(Timestamp commit) && {
  result_.commit = commit;
  if (auto& written = result_.written) {
    written->commit = commit;
    if (written->timestamp == kAtCommit) written->timestamp = commit + static_cast<Timestamp>(written_step_);
    if (written->ttl) written->expires = After(written->timestamp, *written->ttl);
    if (written_rule_.min_versions == 0) {
      written->expires = std::min(written->expires, written_rule_.ExpiryOf(written->timestamp));
    }
  }
  return std::move(result_);
}

void Planner::Plan(const Put& put) {
  const FamilyLayout& family = schema_.Layout(put.column.family);
  const std::string& qualifier = put.column.qualifier;
  CheckQualifier(qualifier);
  if (put.timestamp) CheckTimestamp(*put.timestamp);
  if (put.ttl) CheckTtl(*put.ttl);
  StepPast(family, Slot::kCell, qualifier);

  // Within one step no two entries meet, so what is committed is all that this put could meet.
  const RegionReader committed(*basis_.files, region_, schema_, basis_.point);
  const bool must_read = keep_directories_ || put.append || put.amends || put.timestamp || step_ > 0 ||
                         committed.PutMustRead(family.id, provisional_commit_, put.attributes != Attributes());
  std::optional<Version> newest;
  if (must_read) newest = (step_ > 0 ? Reader() : committed).Newest(row_, family, qualifier);
  // With attributes of its own it is another file, even under an old name.
  if (keep_directories_ && (!newest || put.replace_attributes)) Touch(family).created = qualifier;

  Version version{{.timestamp = put.timestamp.value_or(kAtCommit), .ttl = put.ttl, .attributes = put.attributes}};
  if (newest && !put.timestamp) {
    if (put.amends == newest->timestamp || newest->timestamp == kEndOfTime) {
      version.timestamp = newest->timestamp;
    } else if (newest->timestamp >= provisional_commit_ + static_cast<Timestamp>(step_)) {
      version.timestamp = newest->timestamp + 1;
    }
  }
  if (version.timestamp == kAtCommit && dates_puts_) {
    version.timestamp = std::max(core_.clock().Tick(), newest ? newest->timestamp + 1 : 0);
  }
  if (newest && !put.replace_attributes) {
    version.attributes = newest->attributes;
    version.attributes.mtime_ns = put.attributes.mtime_ns;
  }
  if (!SameAccess(version.attributes, newest ? newest->attributes : Attributes())) ++table_.access_changes;
  version.value = put.value;
  FitValue(version.value, table_.id(), core_.packs());
  if (put.append && newest) {
    version.value = Concatenate(newest->value, version.value.view(), core_.packs().For(table_.id()));
  }

  WritePut(family, qualifier, version, !newest || !put.timestamp || *put.timestamp >= newest->timestamp);
  result_.written = std::move(version);
  result_.previous = std::move(newest);
  written_step_ = step_;
  written_rule_ = family.retention.back();
}

void Planner::Plan(const Add& add) {
  auto [sum, bytes] = AddToCounter(Newest(add.column), add);
  result_.counters.push_back(sum);
  Plan(Put{.column = add.column, .value = Value::Of(std::move(bytes)), .ttl = add.ttl, .attributes = add.attributes});
}

void Planner::Plan(const DeleteVersion& removal) {
  const FamilyLayout& family = schema_.Layout(removal.column.family);
  const std::optional<Version> newest = Newest(removal.column);
  const bool is_newest = newest && newest->timestamp == removal.timestamp;
  WriteTombstone(family, EntryType::kDelete, removal.column.qualifier, removal.timestamp);
  if (!is_newest) return;
  // The cell's permissions are those of its newest version, and must not go back to what they once were.
  std::optional<Version> uncovered = Newest(removal.column);
  if (!uncovered || uncovered->attributes.WithoutMtime() == newest->attributes.WithoutMtime()) return;
  const auto mtime = std::exchange(uncovered->attributes, newest->attributes).mtime_ns;
  uncovered->attributes.mtime_ns = mtime;
  WritePut(family, removal.column.qualifier, *uncovered, true);
}

void Planner::Plan(const DeleteColumn& removal) {
  WriteTombstone(schema_.Layout(removal.column.family), EntryType::kDeleteColumn, removal.column.qualifier,
                 removal.up_to);
}

void Planner::Plan(const DeleteFamily& removal) {
  WriteTombstone(schema_.Layout(removal.family), EntryType::kDeleteFamily, {}, removal.up_to);
}

void Planner::Plan(const DeleteFamilyVersion& removal) {
  WriteTombstone(schema_.Layout(removal.family), EntryType::kDeleteFamilyVersion, {}, removal.timestamp);
}

void Planner::Plan(const DeleteRow& removal) {
  for (const FamilyLayout& family : schema_.layouts)
    WriteTombstone(family, EntryType::kDeleteFamily, {}, removal.up_to);
}

void Planner::Plan(const SetCellAttributes& change) {
  std::optional<Version> newest = Newest(change.column);
  if (!newest) throw Error(Fault::kNotFound, "the cell {} does not exist", Named(change.column));
  const Attributes before = newest->attributes;
  newest->attributes.Update(change.changes);
  if (newest->attributes == before) return;
  if (!SameAccess(newest->attributes, before)) ++table_.access_changes;
  WritePut(schema_.Layout(change.column.family), change.column.qualifier, *newest, true);
}

void Planner::Plan(const MakeDirectory& make) {
  Finish();
  const FamilyLayout* family = LayoutOf(make.family);
  if (Reader().GetDirectory(row_, family)) throw Error(Fault::kExists, "the directory exists");
  if (family) RewriteRowDirectory(Reader().GetDirectory(row_, nullptr), false);
  WriteDirectory(family, make.attributes, true, {}, family == nullptr);
}

void Planner::Plan(const RemoveDirectory& removal) {
  Finish();
  const FamilyLayout* family = LayoutOf(removal.family);
  const auto directory = ExistingDirectory(family);
  if (family ? Reader().FindCell(row_, *family, directory.witness).has_value()
             : Reader().HasFamilies(row_).has_value()) {
    throw Error(Fault::kNotEmpty, "the directory is not empty");
  }
  const auto row = family ? Reader().GetDirectory(row_, nullptr) : std::nullopt;
  Write(family ? *family : schema_.rows, Entry::Of(EntryType::kDeleteDirectory, row_), family == nullptr);
  if (family) RewriteRowDirectory(row, !Reader().HasFamilies(row_));
}

void Planner::Plan(const SetDirectoryAttributes& change) {
  Finish();
  const FamilyLayout* family = LayoutOf(change.family);
  auto directory = ExistingDirectory(family);
  directory.attributes = directory.WithMtime();
  directory.attributes.Update(change.changes);
  const bool empty = family ? !Reader().FindCell(row_, *family, directory.witness) : !Reader().HasFamilies(row_);
  WriteDirectory(family, directory.attributes, empty, directory.witness);
}

void Planner::WritePut(const FamilyLayout& family, std::string_view qualifier, Version& version, bool is_newest) {
  Entry entry = Entry::Of(EntryType::kPut, row_, qualifier);
  const std::string attributes = EncodeAttributes(version.attributes);
  Encoder value;
  entry.marked = is_newest;
  entry.timestamp = version.timestamp;
  entry.ttl = version.ttl.value_or(Duration::zero());
  entry.attributes = attributes;
  SetValue(entry, version.value.view(), value);
  if (entry.chunked) held_.push_back({version.value.extents});
  Write(family, entry);
}

void Planner::WriteTombstone(const FamilyLayout& family, EntryType type, std::string_view qualifier,
                             Timestamp timestamp) {
  CheckQualifier(qualifier);
  CheckTimestamp(timestamp);
  if (keep_directories_) Touch(family).deleted = true;
  Entry entry = Entry::Of(type, row_, qualifier);
  entry.timestamp = timestamp;
  Write(family, entry);
}

void Planner::WriteDirectory(const FamilyLayout* family, const Attributes& attributes, bool pinned,
                             std::string_view witness, bool rows_changed) {
  Entry entry = Entry::Of(EntryType::kDirectory, row_);
  const std::string encoded = EncodeAttributes(attributes);
  entry.marked = pinned;
  entry.attributes = encoded;
  entry.value = witness;
  Write(family ? *family : schema_.rows, entry, rows_changed);
}

void Planner::RewriteRowDirectory(const std::optional<RegionReader::FoundDirectory>& before, bool empty) {
  const Attributes attributes = before ? before->attributes : Reader().ImplicitDirectory().attributes;
  WriteDirectory(nullptr, attributes.WithoutMtime(), empty, {}, !before);
}

void Planner::FinishDirectory(const FamilyLayout& family, const Touched& touched) {
  std::optional<std::string> witness = touched.created;
  if (touched.deleted) {
    auto cell = Reader().FindCell(row_, family, touched.before ? touched.before->witness : "");
    witness = cell ? std::optional(std::move(cell->qualifier)) : std::nullopt;
  }
  if (!touched.before && !witness) return;
  if (!touched.before && row_before_) RewriteRowDirectory(*std::exchange(row_before_, std::nullopt), false);
  const Attributes attributes = touched.before ? touched.before->attributes : Reader().ImplicitDirectory().attributes;
  WriteDirectory(&family, attributes.WithoutMtime(), !witness, witness.value_or(""));
}

void Planner::Write(const FamilyLayout& family, Entry entry, bool rows_changed) {
  StepPast(family, entry.slot, entry.qualifier);
  entry.sequence.step = step_;
  batch_.Add(&table_, family.id, entry, rows_changed);
  if (last_column_) earlier_columns_.insert(std::move(*last_column_));
  last_column_.emplace(family.id, entry.slot, entry.qualifier);
}

void Planner::StepPast(const FamilyLayout& family, Slot slot, std::string_view qualifier) {
  if (!last_column_) return;
  const std::tuple column(family.id, slot, qualifier);
  if (slot == Slot::kFamilyTombstones || std::get<Slot>(*last_column_) == Slot::kFamilyTombstones ||
      *last_column_ == column || earlier_columns_.contains(column)) {
    ++step_;
    last_column_.reset();
    earlier_columns_.clear();
  }
}

RegionReader Planner::Reader() {
  for (; first_unseen_item_ < batch_.items().size(); ++first_unseen_item_) {
    const Batch::Item& item = batch_.items()[first_unseen_item_];
    if (item.table != &table_ || batch_.RowOf(item) != row_) continue;
    if (!pending_) pending_.emplace(FileId{}, provisional_commit_);
    pending_->Add(item.family, row_, batch_.BodyOf(item), provisional_commit_);
  }
  return {*basis_.files, region_, schema_, {provisional_commit_, provisional_commit_}, pending_ ? &*pending_ : nullptr};
}

Planner::Touched& Planner::Touch(const FamilyLayout& family) {
  const auto [touched, is_new] = touched_.try_emplace(&family);
  if (is_new) {
    touched->second.before = Reader().GetDirectory(row_, &family);
    if (!touched->second.before && !row_before_) row_before_.emplace(Reader().GetDirectory(row_, nullptr));
  }
  return touched->second;
}

const FamilyLayout* Planner::LayoutOf(const std::optional<std::string>& family) const {
  return family ? &schema_.Layout(*family) : nullptr;
}

RegionReader::FoundDirectory Planner::ExistingDirectory(const FamilyLayout* family) {
  auto directory = Reader().GetDirectory(row_, family);
  if (!directory) throw Error(Fault::kNotFound, "the directory does not exist");
  return std::move(*directory);
}

}  // namespace cellfs
