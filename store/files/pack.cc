#include "store/files/pack.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr uint64_t kStoredFrameSize = FramedSize(kFrameSize);
constexpr size_t kLargestRead = 1 << 20;

// Returns the position of a frame whose checksum fails, if one does.
std::optional<uint64_t> ReadChunk(Disk& disk, const std::string& pack, const Chunk& chunk, uint64_t offset,
                                  std::span<char> out) {
  thread_local Encoder buffer;
  while (!out.empty()) {
    const uint64_t begin = offset / kFrameSize * kFrameSize;
    const uint64_t wanted_end = offset + std::min(out.size(), kLargestRead);
    const uint64_t end = std::min(chunk.size, (wanted_end + kFrameSize - 1) / kFrameSize * kFrameSize);
    if (end < wanted_end) Decoder::Fail();
    uint64_t position = chunk.position + FramedSize(begin);
    buffer.Clear();
    const uint64_t size = FramedSize(end - begin);
    disk.Read(pack, position, {buffer.Extend(size), size});

    for (Decoder in(buffer.view()); !in.done(); position += kStoredFrameSize) {
      const std::string_view frame = in.Raw(std::min<uint64_t>(kFrameSize, in.rest().size() - sizeof(uint64_t)));
      if (Checksum(frame, position) != in.Fixed<uint64_t>()) return position;
      const size_t copied = frame.copy(out.data(), out.size(), offset % kFrameSize);
      offset += copied;
      out = out.subspan(copied);
    }
  }
  return std::nullopt;
}

}  // namespace

std::shared_ptr<Pack> Pack::Open(const std::shared_ptr<FileSet>& files, FileId id, TableId table, uint64_t size) {
  auto pack = files->FindPack(id);
  if (!pack) {
    pack = std::make_shared<Pack>(FileLease(files, {id, FileKind::kPack}, table), table, size);
    files->RegisterPack(id, pack);
  }
  return pack;
}

void Pack::Read(const Chunk& chunk, uint64_t offset, std::span<char> out) const {
  ReadFromPack(lease_.files().disk(), lease_.name(), chunk, offset, out);
}

void ReadFromPack(Disk& disk, const std::string& pack, const Chunk& chunk, uint64_t offset, std::span<char> out) {
  if (const auto damage = ReadChunk(disk, pack, chunk, offset, out)) {
    throw Error(Fault::kIo, "{} is damaged at byte {}: its checksum fails", pack, *damage)
        .WithRemedy("unmount and run 'cellfs check'");
  }
}

void Pack::Sync() {
  const std::lock_guard lock(sync_mutex_);
  // A second try could succeed although the kernel has dropped the bytes.
  if (sync_failed_) throw Error(Fault::kIo, "an earlier sync of {} failed", lease_.name());
  const uint64_t size = size_;
  const uint64_t synced = synced_;
  if (synced >= size) return;
  sync_failed_ = true;
  lease_.files().disk().Sync(lease_.name());
  if (synced == 0) lease_.files().disk().SyncNames();
  sync_failed_ = false;
  synced_ = size;
}

bool ChecksumsHold(Disk& disk, const StoredExtent& extent) {
  if (extent.pack == FileId{}) return true;
  const std::string name = FileName{extent.pack, FileKind::kPack}.ToString();
  std::string buffer(std::min<uint64_t>(extent.size, kLargestRead), '\0');
  for (uint64_t done = 0; done < extent.size; done += buffer.size()) {
    buffer.resize(std::min<uint64_t>(buffer.size(), extent.size - done));
    if (ReadChunk(disk, name, extent.chunk, extent.skip + done, buffer)) return false;
  }
  return true;
}

ValueView LoadValue(const FileSet& files, std::string_view encoded, std::vector<Extent>& extents) {
  const StoredValue stored = StoredValue::Decode(encoded);
  extents.clear();
  std::shared_ptr<Pack> pack;
  for (const StoredExtent& extent : stored.extents) {
    if (extent.pack == FileId{}) {
      extents.push_back({.size = extent.size});
      continue;
    }
    if (!pack || pack->lease().id() != extent.pack) pack = files.FindPack(extent.pack);
    if (!pack) Decoder::Fail();
    extents.push_back({pack, extent.chunk, extent.skip, extent.size});
  }
  return {extents, stored.tail};
}

StoredValue StoreValue(ValueView value) {
  StoredValue stored{.tail = value.tail};
  for (const Extent& extent : value.extents) {
    const FileId pack = extent.source ? dynamic_cast<const Pack&>(*extent.source).lease().id() : FileId{};
    stored.Add({pack, extent.chunk, extent.skip, extent.size});
  }
  return stored;
}

Extent PackWriter::Write(TableId table, std::string_view bytes) {
  constexpr size_t kMaxOpenPacks = 32;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(open_, table, [](const OpenPack& open) { return open.pack->table(); });
  // Out of the list while it is written, so that a pack that fails is never used again.
  OpenPack open = found == open_.end() ? Start(table) : std::move(*found);
  if (found != open_.end()) open_.erase(found);

  const Chunk chunk{open.pack->size(), bytes.size()};
  std::vector<uint64_t> checksums((bytes.size() + kFrameSize - 1) / kFrameSize);
  std::vector<std::string_view> pieces;
  for (size_t index = 0; index < checksums.size(); ++index) {
    pieces.push_back(bytes.substr(index * kFrameSize, kFrameSize));
    checksums[index] = Checksum(pieces.back(), chunk.position + (index * kStoredFrameSize));
    pieces.emplace_back(reinterpret_cast<const char*>(&checksums[index]), sizeof(uint64_t));
  }
  open.file->Append(pieces);
  open.file->Flush();
  open.pack->size_ += FramedSize(bytes.size());

  Extent extent{open.pack, chunk, 0, bytes.size()};
  if (open.pack->size() >= pack_size_) {
    filled_(open.pack);
  } else {
    open_.push_front(std::move(open));
    if (open_.size() > kMaxOpenPacks) open_.pop_back();
  }
  return extent;
}

ChunkWriter PackWriter::For(TableId table) {
  return [this, table](std::string_view bytes) { return Write(table, bytes); };
}

bool PackWriter::Owns(TableId table, const Extent& extent) const {
  const auto* pack = dynamic_cast<const Pack*>(extent.source.get());
  return !extent.source || (pack && pack->table() == table && &pack->lease().files() == files_.get());
}

void PackWriter::CloseAll() {
  const std::lock_guard lock(mutex_);
  open_.clear();
}

PackWriter::OpenPack PackWriter::Start(TableId table) {
  OpenPack open{Pack::Open(files_, files_->NewName(FileKind::kPack).id, table, 0)};
  open.file = files_->disk().Create(open.pack->lease().name());
  Encoder header;
  header.Raw(kPackMagic);
  header.Fixed(kFormatVersion);
  open.file->Append(header.view());
  open.pack->size_ = header.size();
  return open;
}

}  // namespace cellfs
