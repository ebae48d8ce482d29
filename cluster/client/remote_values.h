#pragma once

#include "cluster/client/router.h"
#include "store/model/descriptor.h"

namespace cellfs {

// The packs that the values of one row name. They are read through whichever server has that row.
class RemotePacks final : public PackNames {
 public:
  // `row` may change between calls.
  RemotePacks(const std::shared_ptr<Router>& router, TableId table, const std::string_view& row)
      : router_(router), table_(table), row_(row) {}

  FileId NameOf(const ChunkSource& pack) override;
  std::shared_ptr<const ChunkSource> Find(FileId pack, const Chunk& chunk) override;

  // Lets the extents of a version that has just come find its bytes again if a compaction moves them.
  void Follow(const Column& column, const VersionInfo& version, std::vector<Extent>& extents) const;
  void Follow(const Column& column, std::optional<Version>& version) const {
    if (version) Follow(column, *version, version->value.extents);
  }

  // Writes to the line's server those parts of the value that are not in the table's packs, or with `all` every part.
  // The server keeps them for the line's next write.
  void Upload(RpcLine& line, Value& value, bool all);

 private:
  const std::shared_ptr<Router>& router_;
  TableId table_;
  const std::string_view& row_;
  std::shared_ptr<const ChunkSource> last_;
};

// Whether a request cannot carry the value as it is.
bool IsLarge(const Value& value);

// Keeps chunks in nameless temporary files, since it is not known yet which server they are for.
class ChunkSpool {
 public:
  Extent Write(std::string_view bytes);

 private:
  class File;

  std::mutex mutex_;
  std::weak_ptr<File> last_;
};

}  // namespace cellfs
