#include "cluster/client/remote_values.h"

#include <fcntl.h>

#include <filesystem>

#include "store/model/draft.h"
#include "store/model/temporary_file.h"

namespace cellfs {
namespace {

constexpr size_t kLargestPiece = 1 << 20;

struct RemotePack;

// The version that some extents were first given for.
class Origin {
 public:
  Origin(Column column, const VersionInfo& version, std::vector<Extent> extents)
      : column_(std::move(column)),
        timestamp_(version.timestamp),
        commit_(version.commit),
        extents_(std::move(extents)) {}

  // Reads from where the version has those bytes now. Returns how many, or 0 if it has them in that same pack.
  size_t Read(const RemotePack& pack, const Chunk& chunk, uint64_t offset, std::span<char> out);

 private:
  [[nodiscard]] Value Find(const RemotePack& pack) const;

  Column column_;
  Timestamp timestamp_;
  Timestamp commit_;
  std::vector<Extent> extents_;
  std::mutex mutex_;
  std::optional<Value> now_;
};

struct RemotePack final : ChunkSource {
  RemotePack(std::shared_ptr<Router> router, TableId table, std::string_view row, FileId id,
             std::shared_ptr<Origin> origin = {})
      : router(std::move(router)), table(table), row(row), id(id), origin(std::move(origin)) {}

  void Read(const Chunk& chunk, uint64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      const size_t count = ReadSome(chunk, offset, out.first(std::min(out.size(), kLargestPiece)));
      offset += count;
      out = out.subspan(count);
    }
  }

  [[nodiscard]] size_t ReadSome(const Chunk& chunk, uint64_t offset, std::span<char> out) const {
    const region_call::ReadChunk call{id, chunk, offset, static_cast<uint32_t>(out.size())};
    try {
      router->AtRow(table, {row}, [&](const Router::Location& location) {
        RpcLine line(router->rpc(), location.server);
        if (router->Ask(line, call).copy(out.data(), out.size()) != out.size()) Decoder::Fail();
      });
      return out.size();
    } catch (const Error& error) {
      // No server knows that this client has the value open, so its pack may be gone.
      const size_t count = origin && error.fault() == Fault::kIo ? origin->Read(*this, chunk, offset, out) : 0;
      if (count == 0) throw;
      return count;
    }
  }

  std::shared_ptr<Router> router;
  TableId table;
  std::string row;
  FileId id;
  std::shared_ptr<Origin> origin;
};

bool LiesIn(const Extent& extent, FileId pack) {
  return extent.source && dynamic_cast<const RemotePack&>(*extent.source).id == pack;
}

size_t Origin::Read(const RemotePack& pack, const Chunk& chunk, uint64_t offset, std::span<char> out) {
  const auto in_pack = [&](const Extent& extent) { return LiesIn(extent, pack.id); };
  const std::lock_guard lock(mutex_);
  if (!now_ || std::ranges::any_of(now_->extents, in_pack)) now_ = Find(pack);
  if (std::ranges::any_of(now_->extents, in_pack)) return 0;
  uint64_t position = 0;
  for (const Extent& extent : extents_) {
    const uint64_t within = offset - extent.skip;
    if (in_pack(extent) && extent.chunk.position == chunk.position && within < extent.size) {
      return now_->view().Read(position + within, out.first(std::min<uint64_t>(out.size(), extent.size - within)));
    }
    position += extent.size;
  }
  return 0;
}

Value Origin::Find(const RemotePack& pack) const {
  const std::string_view row = pack.row;
  RemotePacks packs(pack.router, pack.table, row);
  // As it was committed, or in the present if that time is no longer kept.
  const region_call::GetVersions call{{pack.table, Present{}, commit_}, row, column_};
  const auto ask = [&](const Router::Location& location) { return pack.router->Ask(location.server, call, &packs); };
  for (Version& version : pack.router->AtRow(pack.table, {row}, ask)) {
    if (version.timestamp != timestamp_ || version.commit != commit_) continue;
    packs.Follow(column_, version, version.value.extents);
    return std::move(version.value);
  }
  throw Error(Fault::kStale, "the value was replaced while it was open, and is no longer kept")
      .WithRemedy("open it again; a longer rewind window keeps such values");
}

}  // namespace

FileId RemotePacks::NameOf(const ChunkSource& pack) { return dynamic_cast<const RemotePack&>(pack).id; }

std::shared_ptr<const ChunkSource> RemotePacks::Find(FileId pack, const Chunk& /*chunk*/) {
  if (!last_ || NameOf(*last_) != pack) last_ = std::make_shared<RemotePack>(router_, table_, row_, pack);
  return last_;
}

void RemotePacks::Follow(const Column& column, const VersionInfo& version, std::vector<Extent>& extents) const {
  if (extents.empty()) return;
  const auto origin = std::make_shared<Origin>(column, version, extents);
  std::map<FileId, std::shared_ptr<const ChunkSource>> followers;
  for (Extent& extent : extents) {
    if (!extent.source) continue;
    const FileId id = dynamic_cast<const RemotePack&>(*extent.source).id;
    if (!followers.contains(id)) followers[id] = std::make_shared<RemotePack>(router_, table_, row_, id, origin);
    extent.source = followers[id];
  }
}

void RemotePacks::Upload(RpcLine& line, Value& value, bool all) {
  const ChunkWriter write = [&](std::string_view bytes) {
    line.set_occupied(true);
    return router_->Ask(line, region_call::WriteChunk{table_, bytes}, this);
  };
  const auto stays = [&](const Extent& extent) {
    const auto* pack = dynamic_cast<const RemotePack*>(extent.source.get());
    return !extent.source || (!all && pack && pack->table == table_ && pack->router == router_);
  };
  std::vector<Extent> extents;
  for (auto at = value.extents.begin(); at != value.extents.end();) {
    const auto end = std::find_if(at, value.extents.end(), stays);
    std::ranges::move(CopyToChunks({{at, end}}, write), std::back_inserter(extents));
    at = std::find_if_not(end, value.extents.end(), stays);
    extents.insert(extents.end(), end, at);
  }
  if (value.tail.size() > kLargestPiece) {
    std::ranges::move(CopyToChunks({.tail = std::exchange(value.tail, {})}, write), std::back_inserter(extents));
  }
  value.extents = std::move(extents);
}

bool IsLarge(const Value& value) { return !value.extents.empty() || value.tail.size() > kLargestPiece; }

class ChunkSpool::File final : public ChunkSource {
 public:
  void Read(const Chunk& chunk, uint64_t offset, std::span<char> out) const override {
    const auto position = static_cast<off_t>(chunk.position + offset);
    if (pread(file_.get(), out.data(), out.size(), position) != std::ssize(out)) throw TemporaryFileFailure("read");
  }

  Chunk Append(std::string_view bytes) {
    // A short write sets no errno.
    errno = ENOSPC;
    if (pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(size_)) != std::ssize(bytes))
      throw TemporaryFileFailure("write");
    return {std::exchange(size_, size_ + bytes.size()), bytes.size()};
  }

  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  Descriptor file_ = OpenTemporaryFile();
  uint64_t size_ = 0;
};

Extent ChunkSpool::Write(std::string_view bytes) {
  constexpr uint64_t kFileSize = 256 << 20;
  const std::lock_guard lock(mutex_);
  std::shared_ptr<File> file = last_.lock();
  if (!file || file->size() >= kFileSize) last_ = file = std::make_shared<File>();
  return {file, file->Append(bytes), 0, bytes.size()};
}

}  // namespace cellfs
