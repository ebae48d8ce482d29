#include "cluster/replica/page_cache.h"

#include <gtest/gtest.h>

#include <random>

#include "store/io/local_disk.h"
#include "store/model/error.h"
#include "tests/cluster/services.h"

namespace cellfs {
namespace {

TEST(PageCache, GivesTheBytesOfTheFileWhateverItKeeps) {
  const ScratchDirectory directory;
  const auto disk = OpenLocalDisk(directory.path());
  const FileName name{FileId{1}, FileKind::kCells};
  std::mt19937_64 random(1);
  std::string bytes((5 * PageCache::kPageSize) + 100, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  disk->Create(name.ToString())->Append(bytes);
  for (const uint64_t pages : {0, 2, 9}) {
    PageCache cache(pages * PageCache::kPageSize);
    for (int round = 0; round < 300; ++round) {
      const uint64_t offset = random() % bytes.size();
      std::string read(random() % std::min(bytes.size() - offset + 1, 2 * PageCache::kPageSize), '\0');
      cache.Read(*disk, name, offset, read);
      ASSERT_TRUE(read == bytes.substr(offset, read.size())) << offset;
    }
  }

  PageCache cache(2 * bytes.size());
  std::string read(bytes.size(), '\0');
  cache.Read(*disk, name, 0, read);
  disk->Remove(name.ToString());
  EXPECT_NO_THROW(cache.Read(*disk, name, 0, read));
  cache.Forget(name.id);
  EXPECT_THROW(cache.Read(*disk, name, 0, read), Error);
}

}  // namespace
}  // namespace cellfs
