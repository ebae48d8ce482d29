#include "store/region/memstore.h"

#include <algorithm>
#include <bit>
#include <new>

namespace cellfs {
namespace {

FamilyId Successor(FamilyId family) { return static_cast<FamilyId>(static_cast<uint32_t>(family) + 1); }

}  // namespace

// In memory:  links, from the highest level down | Node | row | body
struct MemStore::Node {
  using Link = std::atomic<Node*>;

  Timestamp commit;
  FamilyId family;
  uint32_t body_size;
  uint32_t row_size;

  Link& link(int level) { return reinterpret_cast<Link*>(this)[-1 - level]; }
  Node* next(int level) { return link(level).load(std::memory_order_acquire); }
  char* payload() { return reinterpret_cast<char*>(&row_size + 1); }
  std::string_view row() { return {payload(), row_size}; }

  void Decode(Entry& entry) {
    entry.row = row();
    Decoder in({payload() + row_size, body_size});
    DecodeBody(in, 0, commit, entry);
  }

  bool IsBefore(FamilyId other_family, const Key& key) {
    if (family != other_family) return family < other_family;
    if (const int order = CompareBytes(row(), key.row)) return order < 0;
    Entry entry;
    Decode(entry);
    return Compare(entry, key) < 0;
  }
};

MemStore::MemStore(FileId log, Timestamp first_commit)
    : log_(log), first_commit_(first_commit), head_(NewNode(kMaxHeight, 0)) {
  path_.fill(head_);
}

Entry MemStore::Add(FamilyId family, std::string_view row, std::string_view body, Timestamp commit) {
  // Each level has a quarter of the nodes of the one below.
  const int height = std::min(kMaxHeight, 1 + (std::countr_zero(random_()) / 2));
  Node* node = NewNode(height, row.size() + body.size());
  node->commit = commit;
  node->family = family;
  node->row_size = static_cast<uint32_t>(row.size());
  node->body_size = static_cast<uint32_t>(body.size());
  std::ranges::copy(body, std::ranges::copy(row, node->payload()).out);
  Entry entry;
  node->Decode(entry);

  last_commit_.store(commit, std::memory_order_relaxed);
  if (entry.type == EntryType::kPut) {
    greatest_timestamp_.store(std::max(greatest_timestamp(), entry.timestamp), std::memory_order_relaxed);
    if (!entry.attributes.empty() && !has_attributes_) has_attributes_ = true;
    if (entry.ttl > Duration::zero()) has_own_ttls_ = true;
  }
  if (entry.slot == Slot::kFamilyTombstones) has_family_tombstones_ = true;
  if (height > height_) height_ = height;

  constexpr int kNearLevel = 1;
  Node* near = path_[kNearLevel];
  Node* after_near = near->next(kNearLevel);
  const bool is_near =
      (near == head_ || near->IsBefore(family, entry)) && (!after_near || !after_near->IsBefore(family, entry));
  Node* before = is_near ? near : head_;
  for (int level = is_near ? kNearLevel : height_ - 1; level >= 0; --level) {
    path_[level] = before = Advance(before, level, family, entry);
  }
  for (int level = 0; level < height; ++level) {
    node->link(level).store(path_[level]->next(level), std::memory_order_relaxed);
    path_[level]->link(level).store(node, std::memory_order_release);
    path_[level] = node;
  }
  return entry;
}

std::vector<FamilyId> MemStore::Families() const {
  std::vector<FamilyId> families;
  for (Node* node = head_->next(0); node; node = LastBefore(Successor(node->family), {})->next(0)) {
    families.push_back(node->family);
  }
  return families;
}

MemStore::Node* MemStore::NewNode(int height, size_t payload) {
  const size_t links = height * sizeof(Node::Link);
  const size_t size = std::max(sizeof(Node), offsetof(Node, row_size) + sizeof(Node::row_size) + payload);
  char* memory = Allocate((links + size + alignof(Node) - 1) / alignof(Node) * alignof(Node));
  std::uninitialized_value_construct_n(reinterpret_cast<Node::Link*>(memory), height);
  return new (memory + links) Node;
}

char* MemStore::Allocate(size_t size) {
  if (size > free_.size()) {
    // Small at first, since thousands of regions may each have a MemStore.
    const size_t slab = std::clamp<size_t>(bytes() / 4, 1 << 10, kHugePage);
    const bool alone = size > slab / 4;
    slabs_.push_back(AllocateBytes(alone ? size : slab));
    bytes_.store(bytes() + (alone ? size : slab), std::memory_order_relaxed);
    if (alone) return slabs_.back().get();
    free_ = {slabs_.back().get(), slab};
  }
  return std::exchange(free_, free_.subspan(size)).data();
}

MemStore::Node* MemStore::Advance(Node* node, int level, FamilyId family, const Key& key) {
  for (Node* next = node->next(level); next; next = node->next(level)) {
    // Whichever way the comparison goes, the node after it is already on its way.
    __builtin_prefetch(next->next(level));
    if (level > 0) __builtin_prefetch(node->next(level - 1));
    if (!next->IsBefore(family, key)) break;
    node = next;
  }
  return node;
}

MemStore::Node* MemStore::LastBefore(FamilyId family, const Key& key) const {
  Node* node = head_;
  for (int level = height_ - 1; level >= 0; --level) node = Advance(node, level, family, key);
  return node;
}

void MemCursor::Seek(const Key& key) {
  // The writer may slip entries in behind the node that was found.
  MemStore::Node* node = store_.LastBefore(family_, key)->next(0);
  while (node && node->IsBefore(family_, key)) node = node->next(0);
  Arrive(node);
}

void MemCursor::Next() { Arrive(node_->next(0)); }

std::optional<std::string> MemCursor::RowBefore(std::optional<std::string_view> row) {
  entry_ = nullptr;
  MemStore::Node* node = row ? store_.LastBefore(family_, {*row}) : store_.LastBefore(Successor(family_), {});
  if (node == store_.head_ || node->family != family_) return std::nullopt;
  return std::string(node->row());
}

void MemCursor::Arrive(MemStore::Node* node) {
  node_ = node;
  entry_ = nullptr;
  if (!node || node->family != family_) return;
  __builtin_prefetch(node->next(0));
  node->Decode(current_);
  entry_ = &current_;
}

}  // namespace cellfs
