#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "fs/tree/node.h"

namespace cellfs {

// Lets a listing go on from an offset of the kernel's, at the key where it left off, so that deleting while listing
// skips nothing. Directories have no handles, so the offsets must lead to the state:
//
//   listing's id | whether the listing is over | entries so far
class Listings {
 public:
  // Takes an entry and the offset that follows it. Returns false, without taking it, when it has no room.
  using Sink = std::function<bool(const DirectoryEntry& entry, uint64_t next_offset)>;

  // Returns the offset that replaces the last entry's if the directory has no more, so that the call for the end
  // needs no read.
  std::optional<uint64_t> Read(Call& call, DirectoryNode& directory, uint64_t offset, const Sink& sink);

 private:
  // The entries of the last reply, of which the kernel may have used any number.
  struct Reply {
    uint32_t id = 0;
    const DirectoryNode* directory = nullptr;
    uint32_t first_count = 0;  // Of the first position.
    std::string positions;
    std::vector<uint32_t> ends;

    [[nodiscard]] std::optional<std::string> PositionAfter(uint32_t count) const;
    [[nodiscard]] size_t bytes() const;
  };

  std::optional<Reply> Take(uint32_t id);
  void Keep(Reply reply, bool is_last);

  std::mutex mutex_;
  std::atomic<uint32_t> last_id_ = 0;
  std::list<Reply> replies_;  // The first is the first to go.
  std::unordered_map<uint32_t, std::list<Reply>::iterator> by_id_;
  size_t bytes_ = 0;
};

}  // namespace cellfs
