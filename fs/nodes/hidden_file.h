#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "fs/tree/tree.h"

namespace cellfs {

// A hidden file that is nothing but what its opens do. Each lookup makes a new one: the kernel lets the writers of one
// inode take turns, and would keep its size.
class HiddenFile : public Node {
 public:
  using OwnerOf = std::function<Owner(Call&)>;
  using Opener = std::function<std::unique_ptr<Handle>(Call&, int flags)>;

  HiddenFile(std::shared_ptr<DirectoryNode> parent, std::string_view name, mode_t permissions, OwnerOf owner,
             Opener open)
      : Node(std::move(parent), std::string(name), true),
        permissions_(permissions),
        owner_(std::move(owner)),
        open_(std::move(open)) {}

  std::optional<Status> GetStatus(Call& call) override;
  void SetStatus(Call& call, const StatusChange& change, Handle* handle) override;
  std::unique_ptr<Handle> Open(Call& call, int flags) final;
  [[nodiscard]] bool StandsFor(const Node& /*fresh*/) const final { return false; }

 private:
  mode_t permissions_;
  OwnerOf owner_;
  Opener open_;
};

// A short text that is made at each open. If there is `accept`, each write hands it one whole value or command.
struct Text {
  std::function<std::string(Call&)> make;
  std::function<void(Call&, std::string_view)> accept;
};

std::shared_ptr<Node> MakeTextFile(std::shared_ptr<DirectoryNode> parent, std::string_view name, mode_t permissions,
                                   HiddenFile::OwnerOf owner, Text text);

// Reads from text in memory.
size_t ReadText(std::string_view text, uint64_t offset, std::span<char> out);

inline Owner Mounter(Call& call) { return call.tree.options.mounter; }

}  // namespace cellfs
