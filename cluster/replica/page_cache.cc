#include "cluster/replica/page_cache.h"

#include <algorithm>

namespace cellfs {

void PageCache::Read(Disk& disk, const FileName& name, uint64_t offset, std::span<char> out) {
  const uint64_t end = offset + out.size();
  while (!out.empty()) {
    const Key key(name.id, offset / kPageSize * kPageSize);
    Bytes page = Find(key, std::min(end, key.second + kPageSize));
    if (!page) {
      std::string bytes(std::min(NoteEnd(name.id, end) - key.second, kPageSize), '\0');
      disk.Read(name.ToString(), key.second, bytes);
      page = std::make_shared<const std::string>(std::move(bytes));
      Insert(key, page);
    }
    const size_t count = page->copy(out.data(), out.size(), offset - key.second);
    offset += count;
    out = out.subspan(count);
  }
}

void PageCache::Forget(FileId file) {
  const std::lock_guard lock(mutex_);
  ends_.erase(file);
  for (auto at = pages_.lower_bound({file, 0}); at != pages_.end() && at->first.first == file;) Erase(at++);
}

PageCache::Bytes PageCache::Find(const Key& key, uint64_t end) {
  const std::lock_guard lock(mutex_);
  const auto found = pages_.find(key);
  if (found == pages_.end() || key.second + found->second.bytes->size() < end) return nullptr;
  order_.splice(order_.end(), order_, found->second.in_order);
  return found->second.bytes;
}

void PageCache::Insert(const Key& key, Bytes bytes) {
  const std::lock_guard lock(mutex_);
  if (const auto old = pages_.find(key); old != pages_.end()) Erase(old);
  bytes_ += bytes->size();
  pages_[key] = {std::move(bytes), order_.insert(order_.end(), key)};
  while (bytes_ > budget_) Erase(pages_.find(order_.front()));
}

uint64_t PageCache::NoteEnd(FileId file, uint64_t end) {
  const std::lock_guard lock(mutex_);
  uint64_t& known = ends_[file];
  return known = std::max(known, end);
}

void PageCache::Erase(std::map<Key, Page>::iterator page) {
  bytes_ -= page->second.bytes->size();
  order_.erase(page->second.in_order);
  pages_.erase(page);
}

}  // namespace cellfs
