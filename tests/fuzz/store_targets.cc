// The decoders of what lies on disk. Inputs get their checksums here, so that the fuzzer reaches what is behind those.
// The seeds come from the fixture store.
#include "store/core/meta.h"
#include "store/files/file_cursor.h"
#include "store/format/log_format.h"
#include "store/format/manifest.h"
#include "store/io/local_disk.h"
#include "store/tools/inspection.h"
#include "store/tools/readable_entries.h"
#include "tests/fuzz/target.h"
#include "tests/store/simulated_disk.h"

namespace cellfs {
namespace {

// Parts the blocks, records or rows of an input.
constexpr std::string_view kSeparator = "<|>";

std::vector<std::string_view> Pieces(std::string_view input) {
  std::vector<std::string_view> pieces;
  for (size_t end = input.find(kSeparator); end != std::string_view::npos; end = input.find(kSeparator)) {
    pieces.push_back(input.substr(0, end));
    input.remove_prefix(end + kSeparator.size());
  }
  return pieces;
}

std::string Piece(std::string_view bytes) { return std::string(bytes).append(kSeparator); }

std::shared_ptr<FileSet> NewFiles(std::shared_ptr<Disk> disk) {
  return std::make_shared<FileSet>(std::move(disk), SystemTime, 1 << 20);
}

void FuzzBlock(std::string_view input) {
  BlockReader reader;
  reader.Reset(input, 0);
  BlockBuilder rewritten(2);
  for (bool found = reader.First(); found; found = reader.Next()) {
    // As a compaction would.
    std::ignore = Change::Of(reader.entry());
    rewritten.Add(reader.entry());
    BlockReader seeker;
    seeker.Reset(input, 0);
    seeker.Seek(reader.entry());
    seeker.SeekBefore(&reader.entry());
  }
  reader.SeekBefore(nullptr);
  const Index index(input);
  for (size_t child = 0; child < index.size(); ++child)
    Require(index.Find({index.At(child).last_row}, 0) <= index.size());
}

void FuzzStoreFile(std::string_view input) {
  Encoder out;
  uint64_t last_block = 0;
  for (const std::string_view piece : Pieces(input)) {
    last_block = out.size();
    out.Raw(piece);
    SealBlock(last_block, last_block, out);
  }
  out.Fixed(last_block);
  out.Fixed(kFormatVersion);
  out.Raw(kStoreFileMagic);
  const FileName name{FileId{1}};
  const auto disk = std::make_shared<SimulatedDisk>();
  disk->Overwrite(name.ToString(), std::string(out.view()));
  const StoreFile file(FileLease(NewFiles(disk), name, {}), {.size = out.size()});

  const RowRange all;
  std::string row;
  const auto readable = ReadableEntries(file, [](const DamagedPart&) {});
  for (readable->Seek({}); readable->entry(); readable->Next()) row = readable->entry()->row;
  FileCursor cursor(file, all);
  for (cursor.Seek({}); cursor.entry();) cursor.Next();
  cursor.MayHold({row}, 0);
  cursor.Seek({row});
  cursor.RowBefore(row);
  cursor.RowBefore(std::nullopt);
  file.EachBlock(all, [](const IndexedBlock&) {});
}

// The blocks of a store file, which end where their checksums fit.
std::string UnsealBlocks(std::string_view file) {
  std::string pieces;
  for (size_t begin = 0, end = 1; end < file.size(); ++end) {
    Encoder sealed;
    sealed.Raw(file.substr(begin, end - begin));
    SealBlock(0, begin, sealed);
    if (!file.substr(begin).starts_with(sealed.view())) continue;
    pieces += Piece(file.substr(begin, end - begin));
    end = begin += sealed.size();
  }
  return pieces;
}

// A piece that begins with a zero is a gap between records.
void FuzzLog(std::string_view input) {
  std::string log;
  for (const std::string_view piece : Pieces(input)) {
    if (piece.empty()) continue;
    std::string record(piece.substr(1));
    if (piece.front() != '\0') SealRecord(record.insert(0, kRecordHeaderSize, '\0'), log.size());
    log += record;
  }
  Require(LogContents::Survey(log, "the log").length <= log.size());
  EachCommit(log, [](const CommitRecord& record) {
    for (const LoggedEntry& entry : record.entries) EachExtent(entry.body, [](const StoredExtent&) {});
  });
}

std::string UnsealRecords(std::string_view log) {
  std::string pieces;
  for (Decoder in(log); !in.done();) {
    const auto size = LoadFixed<uint32_t>(in.Raw(kRecordHeaderSize).data());
    pieces += 'r' + Piece(in.Raw(size));
  }
  return pieces;
}

void FuzzRoot(std::string_view input) {
  Encoder sealed;
  sealed.Raw(input);
  sealed.Fixed(Checksum(input, 0));
  const std::string encoded = Root::Decode(sealed.view()).Encode();
  Require(Root::Decode(encoded).Encode() == encoded);
}

void FuzzSpareRoot(std::string_view input) {
  Encoder sealed;
  sealed.Raw(input);
  SealBlock(0, 0, sealed);
  const SpareRoot spare = SpareRoot::Decode(sealed.view());
  Require(SpareRoot::Decode(spare.Encode()).meta == spare.meta);
}

void FuzzManifest(std::string_view input) {
  const std::string encoded = Manifest::Decode(input).Encode();
  Require(Manifest::Decode(encoded).Encode() == encoded);
}

void FuzzMeta(std::string_view input) {
  const std::vector<std::string_view> pieces = Pieces(input);
  MetaRows rows;
  for (size_t index = 0; index + 1 < pieces.size(); index += 2) rows.emplace(pieces[index], pieces[index + 1]);
  TakeNotes(rows);
  DecodeMeta(rows, NewFiles(nullptr), {});
}

void FuzzValue(std::string_view input) {
  const StoredValue value = StoredValue::Decode(input);
  Encoder out;
  value.Encode(out);
  Require(StoredValue::Decode(out.view()).extents == value.extents);
  SimulatedDisk disk;
  for (const StoredExtent& extent : value.extents) {
    // Its first frame is sound, if it lies near the start.
    const uint64_t position = std::min<uint64_t>(extent.chunk.position, 4096);
    const std::string frame(std::min(extent.chunk.size, kFrameSize), 'x');
    Encoder pack;
    pack.Raw(std::string(position, '\0') + frame);
    pack.Fixed(Checksum(frame, position));
    pack.Raw(input);
    disk.Overwrite(FileName{extent.pack, FileKind::kPack}.ToString(), std::string(pack.view()));
    ChecksumsHold(disk, extent);
  }
}

void FuzzAttributes(std::string_view input) {
  const Attributes attributes = DecodeAttributes(input);
  Require(DecodeAttributes(EncodeAttributes(attributes)) == attributes);
}

}  // namespace

FuzzTargets StoreTargets() {
  const auto disk = OpenLocalDisk(CELLFS_FIXTURE);
  const Inspection store(disk);
  const std::string root = store.root().Encode();
  const std::string spare = SpareRoot{store.root(), EncodeMeta(store.tables())}.Encode();
  const std::string plain_spare = SpareRoot{store.root(), {{"row", "value"}}}.Encode();
  const auto unsealed = [](const std::string& block) { return block.substr(0, block.size() - sizeof(uint32_t)); };
  FuzzTargets targets{
      {"attributes", {FuzzAttributes, {EncodeAttributes({0644, 1000, 1000, -1, 7})}}},
      {"block", {FuzzBlock}},
      {"log", {FuzzLog}},
      {"manifest", {FuzzManifest, {Manifest{"/store", store.root(), {{FileName{FileId{1}}.ToString(), 5}}}.Encode()}}},
      {"meta", {FuzzMeta}},
      {"root", {FuzzRoot, {root.substr(0, root.size() - sizeof(uint64_t))}}},
      {"spare_root", {FuzzSpareRoot, {unsealed(spare), unsealed(plain_spare)}}},
      {"store_file", {FuzzStoreFile}},
      {"value", {FuzzValue}},
  };
  for (const DiskEntry& file : disk->List()) {
    if (file.name.ends_with(".log")) targets["log"].seeds.push_back(UnsealRecords(disk->ReadAll(file)));
    if (file.name.ends_with(".cells")) targets["store_file"].seeds.push_back(UnsealBlocks(disk->ReadAll(file)));
  }
  for (const auto& table : store.tables()) {
    std::string& seed = targets["meta"].seeds.emplace_back();
    for (const auto& [row, value] : EncodeMeta({table})) seed += Piece(row) + Piece(value);
  }
  EachFileUse(store.tables(), [&](const FileUse& use) {
    const StoreFile& file = *use.ref.file;
    ReadWindow window;
    file.EachBlock({}, [&](const IndexedBlock& block) {
      Encoder bytes;
      file.Unwrap(window.Read(file, block.handle, 0), block.handle.offset, file.ReadDictionary().get(), bytes);
      targets["block"].seeds.emplace_back(bytes.view());
    });
    FileCursor cursor(file, use.ref.rows);
    for (cursor.Seek({}); cursor.entry(); cursor.Next()) {
      if (cursor.entry()->chunked) targets["value"].seeds.emplace_back(cursor.entry()->value);
    }
  });
  return targets;
}

}  // namespace cellfs
