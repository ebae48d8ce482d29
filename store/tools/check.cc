#include "store/tools/check.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>

#include "store/model/error.h"
#include "store/tools/readable_entries.h"

namespace cellfs {
namespace {

std::string DescribeRows(const DamagedPart& part, const RowRange& rows) {
  const std::string& first = std::max(part.first_row, rows.start);
  const std::string from = first.empty() ? "the first row" : "row " + Quoted(first);
  if (part.last_row && !rows.EndsBy(*part.last_row)) {
    return first == part.last_row ? from : fmt::format("from {} to row {}", from, Quoted(*part.last_row));
  }
  if (rows.stop.empty()) return fmt::format("from {} to the last row", from);
  return fmt::format("from {} to before row {}", from, Quoted(rows.stop));
}

class Checker {
 public:
  Checker(const Inspection& store, const std::function<void(std::string_view)>& report)
      : store_(store), disk_(store.files()->disk()), report_(report) {}

  CheckSummary Run() {
    for (const std::string& damage : store_.root_damage()) {
      Report(damage + "\n  affects no row: there is another copy, from which the next mount mends it");
    }
    for (const std::string& damage : store_.log_damage()) {
      Report(damage + "\n  affects writes to any table, whose cells may show the values that they had before");
    }
    for (const auto& [log, size] : store_.logs()) Count(size);
    if (store_.root().meta_size > 0) Count(store_.root().meta_size);
    std::map<FileId, std::vector<FileUse>> uses;
    EachFileUse(store_.tables(), [&](const FileUse& use) { uses[use.ref.file->lease().id()].push_back(use); });
    for (const auto& [id, uses_of_file] : uses) CheckFile(uses_of_file);
    for (const auto& [id, table] : store_.tables()) {
      for (const auto& region : table->regions) CheckLoggedValues(*table, *region);
      if (table->regions.empty() || table->schema().dropped || id == kMetaTable) continue;
      ++summary_.tables;
      summary_.regions += table->regions.size();
    }
    return summary_;
  }

 private:
  using Sink = std::function<void(const DamagedPart&)>;

  void Report(std::string_view fault) {
    ++summary_.faults;
    report_(fault);
  }

  void Count(uint64_t bytes) {
    ++summary_.files;
    summary_.bytes += bytes;
  }

  [[nodiscard]] std::string Affects(std::string_view role, const TableState& table, const std::string& family,
                                    const std::string& rows) const {
    return fmt::format("\n  affects {}{}, {}, {}", role, store_.PathOf(table),
                       family.empty() ? "row directories" : "family " + Quoted(family), rows);
  }

  void CheckFile(const std::vector<FileUse>& uses) {
    const StoreFile& file = *uses.front().ref.file;
    const Sink report = [&](const DamagedPart& part) {
      std::string fault = part.cause.find(file.lease().name()) == std::string::npos
                              ? fmt::format("{} (named by {})", part.cause, file.lease().name())
                              : part.cause;
      for (const FileUse& use : uses) {
        const RowRange rows = use.region.rows.Intersect(use.ref.rows);
        if (rows.EndsBy(part.first_row) || (part.last_row && *part.last_row < rows.start)) continue;
        fault += Affects(use.role, use.table, FamilyName(use.holder, use.family), DescribeRows(part, rows));
      }
      Report(fault);
    };
    Count(file.info().size);
    CheckValues(*ReadableEntries(file, report), report);
  }

  void CheckLoggedValues(const TableState& table, const Region& region) {
    for (const auto& memstore : region.memstores) {
      for (const FamilyId family : memstore->Families()) {
        MemCursor cursor(*memstore, family);
        CheckValues(cursor, [&](const DamagedPart& part) {
          Report(part.cause + Affects("", table, FamilyName(table, family), DescribeRows(part, {})));
        });
      }
    }
  }

  void CheckValues(Cursor& cursor, const Sink& report) {
    std::pair<std::string, std::string> column;
    // The versions of a column often share their chunks.
    std::set<std::tuple<FileId, uint64_t, uint64_t, uint64_t>> seen;
    for (cursor.Seek({}); const Entry* entry = cursor.entry(); cursor.Next()) {
      if (!entry->chunked) continue;
      if (entry->row != column.first || entry->qualifier != column.second) seen.clear();
      column = {std::string(entry->row), std::string(entry->qualifier)};
      const auto cause = DamageIn([&] {
        for (const StoredExtent& extent : StoredValue::Decode(entry->value).extents) {
          if (seen.emplace(extent.pack, extent.chunk.position, extent.skip, extent.size).second) CheckExtent(extent);
        }
      });
      if (!cause) continue;
      report({fmt::format("{}, in the value of {}@{}", *cause, Quoted(entry->qualifier), entry->timestamp),
              column.first, column.first});
    }
  }

  void CheckExtent(const StoredExtent& extent) {
    if (extent.pack == FileId{}) return;
    const std::string name = FileName{extent.pack, FileKind::kPack}.ToString();
    if (!ChecksumsHold(disk_, extent)) throw Error(Fault::kIo, "{} is damaged: a checksum fails", name);
    if (!packs_.insert(extent.pack).second) return;
    const auto pack = store_.files()->FindPack(extent.pack);
    Count(pack ? pack->size() : 0);
    std::array<char, kPackMagic.size() + sizeof kFormatVersion> header{};
    disk_.Read(name, 0, header);
    Decoder in({header.data(), header.size()});
    if (in.Raw(kPackMagic.size()) != kPackMagic || in.Fixed<uint32_t>() != kFormatVersion) {
      Report(fmt::format("{} is damaged in its header\n  affects no row", name));
    }
  }

  const Inspection& store_;
  Disk& disk_;
  const std::function<void(std::string_view)>& report_;
  std::set<FileId> packs_;
  CheckSummary summary_;
};

}  // namespace

CheckSummary CheckStore(const Inspection& store, const std::function<void(std::string_view)>& report) {
  return Checker(store, report).Run();
}

}  // namespace cellfs
