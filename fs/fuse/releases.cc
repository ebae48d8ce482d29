#include "fs/fuse/releases.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "fs/nodes/family_node.h"
#include "store/model/interruption.h"

namespace cellfs {
namespace {

// The node, or if it has a hidden name in its path, the directory in which the first of those is.
const Node& PlainPart(const Node& node) {
  const Node* plain = &node;
  for (const Node* at = &node; !at->is_root(); at = at->parent().get()) {
    if (at->label().hidden) plain = at->parent().get();
  }
  return *plain;
}

bool Holds(const Node& directory, const Node& node) {
  return &node == &directory || (!node.is_root() && Holds(directory, *node.parent()));
}

bool IsFamily(const Node& node) { return dynamic_cast<const FamilyNode*>(&node) != nullptr; }

bool CouldNotice(const Releases::Later& request, const Node& released) {
  // These have a second path, or concern the whole store.
  if (request.kind == Request::kRename || request.kind == Request::kFsync) return true;
  const Node& place = PlainPart(request.node);
  const Node& released_place = PlainPart(released);
  // A write to one version goes through a hidden name beside its cell.
  if (!Holds(place, released_place)) return &released_place == place.parent().get() && IsFamily(released_place);
  const bool is_hidden = &place != &request.node || request.name.starts_with('@');
  if (is_hidden || request.kind == Request::kRmdir || &request.node == &released) return true;
  // Any other request sees no further than a directory's children, and only a family has cells among those.
  return &place == (&released_place == &released ? released.parent().get() : &released_place) && IsFamily(place);
}

// Whoever wonders why a release takes long reads these.
bool IsDiagnosis(const Releases::Later& request) {
  const std::string_view name = request.node.label().hidden ? request.node.key() : request.name;
  return name == "@errors" || name == "@stats" || name == "@help";
}

}  // namespace

Releases::Entry::Entry(Releases& releases, const Node& node) : releases_(releases), node_(node) {
  const std::lock_guard lock(releases.mutex_);
  number_ = releases.next_number_++;
  releases.entries_.push_back(*this);
  ++releases.count_;
}

Releases::Entry::~Entry() {
  const std::lock_guard lock(releases_.mutex_);
  releases_.entries_.erase(releases_.entries_.iterator_to(*this));
  --releases_.count_;
  releases_.ended_.notify_all();
}

void Releases::Await(const Later& request) {
  std::shared_lock shape(tree_.shape);
  std::unique_lock lock(mutex_);
  const uint64_t own_number = request.own ? request.own->number_ : next_number_;
  std::vector<uint64_t> awaited;
  for (const Entry& entry : entries_) {
    if (entry.number_ < own_number && CouldNotice(request, entry.node_)) awaited.push_back(entry.number_);
  }
  const bool is_diagnosis = IsDiagnosis(request);
  shape.unlock();

  const auto are_over = [&] {
    return std::ranges::none_of(entries_,
                                [&](const Entry& entry) { return std::ranges::binary_search(awaited, entry.number_); });
  };
  while (!ended_.wait_for(lock, std::chrono::milliseconds(100), are_over) && !is_diagnosis) {
    lock.unlock();
    Interruption::Check();
    lock.lock();
  }
}

}  // namespace cellfs
