#include "store/tools/dump.h"

#include <fmt/format.h>

#include <set>

#include "store/model/error.h"
#include "store/tools/inspection.h"
#include "store/tools/readable_entries.h"

namespace cellfs {
namespace {

using Sink = std::function<void(std::string_view)>;

constexpr std::string_view kHeader = "row\tfamily\tqualifier\ttimestamp\ttype\tvalue\tcommit";
constexpr std::string_view kMetaFamilyName = "(meta)";

std::string DescribeValue(const Entry& entry) {
  if (!entry.chunked) return fmt::format("{:?}", entry.value);
  const StoredValue value = StoredValue::Decode(entry.value);
  uint64_t size = value.tail.size();
  std::set<std::string> packs;
  for (const StoredExtent& extent : value.extents) {
    size += extent.size;
    packs.insert(extent.pack == FileId{} ? "holes" : FileName{extent.pack, FileKind::kPack}.ToString());
  }
  return fmt::format("({} bytes in {})", size, fmt::join(packs, ", "));
}

std::string Line(const Entry& entry, std::string_view family) {
  return fmt::format("{:?}\t{:?}\t{:?}\t{}\t{}\t{}\t{}", entry.row, family, entry.qualifier, entry.timestamp,
                     NameOf(entry.type), DescribeValue(entry), entry.sequence.commit);
}

void DumpLog(Disk& disk, const DiskEntry& file, const TableStates& tables, const Sink& print, const Sink& report) {
  std::map<RegionId, const TableState*> owners;
  for (const auto& [id, table] : tables) {
    // A table's first region has its id.
    owners[static_cast<RegionId>(id)] = table.get();
    for (const auto& region : table->regions) owners[region->record->id] = table.get();
  }
  const std::string bytes = disk.ReadAll(file);
  const LogContents contents = LogContents::Survey(bytes, file.name);
  const TableState unknown;
  EachCommit(bytes, [&](const CommitRecord& record) {
    for (const LoggedEntry& logged : record.entries) {
      Entry entry{{logged.row}};
      Decoder in(logged.body);
      DecodeBody(in, 0, record.commit, entry);
      const auto owner = owners.find(logged.tag.region);
      const std::string family = FamilyName(owner == owners.end() ? unknown : *owner->second, logged.family);
      print(Line(entry, logged.tag.region == kMetaRegion ? kMetaFamilyName : family));
    }
  });
  for (const LogContents::Gap& gap : contents.damage) {
    report(fmt::format("{} is damaged: {} bytes at byte {} are no record", file.name, gap.size, gap.offset));
  }
  if (bytes.find_first_not_of('\0', contents.length) != std::string::npos) {
    report(fmt::format("{} is torn or damaged from byte {} on", file.name, contents.length));
  }
}

}  // namespace

void DumpFile(const std::shared_ptr<Disk>& disk, const FileName& name, uint64_t size, const Sink& print,
              const Sink& report) {
  std::optional<Inspection> store;
  try {
    store.emplace(disk);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the store only lends names, and may be what is broken
  }
  const TableStates tables = store ? store->tables() : TableStates();
  print(kHeader);
  if (name.kind == FileKind::kLog) {
    DumpLog(*disk, {name.ToString(), size}, tables, print, report);
    return;
  }
  std::string family(store && store->root().meta_file == name.id ? kMetaFamilyName : "?");
  StoreFileInfo info{.size = size};
  EachFileUse(tables, [&](const FileUse& use) {
    if (use.ref.file->lease().id() != name.id) return;
    family = FamilyName(use.holder, use.family);
    info.base = use.ref.file->info().base;
  });
  const StoreFile file(FileLease(std::make_shared<FileSet>(disk, SystemTime, 0), name, {}), info);
  const auto cursor = ReadableEntries(file, [&](const DamagedPart& part) { report(part.cause); });
  for (cursor->Seek({}); cursor->entry(); cursor->Next()) print(Line(*cursor->entry(), family));
}

}  // namespace cellfs
