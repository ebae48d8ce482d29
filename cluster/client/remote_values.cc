#include "cluster/client/remote_values.h"

#include <fcntl.h>

#include <filesystem>

#include "store/model/draft.h"

namespace cellfs {
namespace {

constexpr size_t kLargestPiece = 1 << 20;

struct RemotePack final : ChunkSource {
  RemotePack(std::shared_ptr<Router> router, TableId table, std::string_view row, FileId id)
      : router(std::move(router)), table(table), row(row), id(id) {}

  void Read(const Chunk& chunk, uint64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      const auto size = static_cast<uint32_t>(std::min(out.size(), kLargestPiece));
      router->AtRow(table, {row}, [&](const Router::Location& location) {
        RpcLine line(router->rpc(), location.server);
        const std::string_view bytes = router->Ask(line, region_call::ReadChunk{id, chunk, offset, size});
        if (bytes.copy(out.data(), size) != size) Decoder::Fail();
      });
      offset += size;
      out = out.subspan(size);
    }
  }

  std::shared_ptr<Router> router;
  TableId table;
  std::string row;
  FileId id;
};

}  // namespace

FileId RemotePacks::NameOf(const ChunkSource& pack) { return dynamic_cast<const RemotePack&>(pack).id; }

std::shared_ptr<const ChunkSource> RemotePacks::Find(FileId pack, const Chunk& /*chunk*/) {
  if (!last_ || NameOf(*last_) != pack) last_ = std::make_shared<RemotePack>(router_, table_, row_, pack);
  return last_;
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
  File() : file_(open(Directory().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) {
    if (!file_) throw Failure("create");
  }

  void Read(const Chunk& chunk, uint64_t offset, std::span<char> out) const override {
    const auto position = static_cast<off_t>(chunk.position + offset);
    if (pread(file_.get(), out.data(), out.size(), position) != std::ssize(out)) throw Failure("read");
  }

  Chunk Append(std::string_view bytes) {
    // A short write sets no errno.
    errno = ENOSPC;
    if (pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(size_)) != std::ssize(bytes))
      throw Failure("write");
    return {std::exchange(size_, size_ + bytes.size()), bytes.size()};
  }

  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  // Not /tmp, which is often memory.
  static std::filesystem::path Directory() {
    const char* named = secure_getenv("TMPDIR");
    return named ? named : "/var/tmp";
  }

  static Error Failure(std::string_view action) {
    return Error::FromErrno(action, "a temporary file in " + Directory().native())
        .WithRemedy("large values and imports wait there for their servers; TMPDIR names another place");
  }

  Descriptor file_;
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
