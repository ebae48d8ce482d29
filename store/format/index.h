#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/format/block.h"
#include "store/format/wrapped_block.h"

namespace cellfs {

// A child as its index knows it.
struct IndexedBlock {
  BlockHandle handle;
  std::string_view last_row;
  bool ends_row = false;  // If not, the next child may have more of that row.
};

// A block that maps the last key of each child to its handle, made ready for searches that touch little memory.
class Index {
 public:
  Index() = default;
  // The bytes must outlive it.
  explicit Index(std::string_view block);

  [[nodiscard]] size_t size() const { return prefixes_.size(); }
  // The first child whose last key is at or after `key`, or else size(). `base` is the file's.
  [[nodiscard]] size_t Find(const Key& key, Timestamp base) const;
  [[nodiscard]] IndexedBlock At(size_t child) const;
  // Ahead of Find, and ahead of At.
  void Prefetch() const {
    cellfs::Prefetch(reinterpret_cast<const char*>(prefixes_.data()), size() * sizeof(uint32_t));
  }
  void Prefetch(size_t child) const { entries_.Prefetch(child); }
  [[nodiscard]] size_t memory() const { return shared_.size() + (size() * sizeof(uint32_t)); }

 private:
  [[nodiscard]] uint32_t ShortPrefixOf(std::string_view row) const {
    return static_cast<uint32_t>(PrefixOf(row.substr(shared_.size())) >> 32);
  }

  std::vector<uint32_t> prefixes_;  // Of each row, after `shared_`.
  std::string shared_;              // What all its rows begin with.
  BlockReader entries_;
};

}  // namespace cellfs
