#include "fs/nodes/hidden_file.h"

#include <fcntl.h>

#include "fs/nodes/stored_directory.h"

namespace cellfs {
namespace {

class TextHandle final : public Handle {
 public:
  TextHandle(std::string contents, Text text) : contents_(std::move(contents)), text_(std::move(text)) {}

  size_t Read(Call& /*call*/, uint64_t offset, std::span<char> out) override {
    return ReadText(contents_, offset, out);
  }
  void Write(Call& call, const WriteRequest& request) override { text_.accept(call, request.bytes); }

 private:
  std::string contents_;
  Text text_;
};

class TextFile final : public HiddenFile {
 public:
  TextFile(std::shared_ptr<DirectoryNode> parent, std::string_view name, mode_t permissions, OwnerOf owner, Text text)
      : HiddenFile(std::move(parent), name, permissions, std::move(owner),
                   [this](Call& call, int /*flags*/) { return std::make_unique<TextHandle>(text_.make(call), text_); }),
        text_(std::move(text)) {}

  std::optional<Status> GetStatus(Call& call) override {
    auto status = HiddenFile::GetStatus(call);
    // Settings are copied and compared, which goes by their size. Other texts change between a stat and a read.
    if (status && text_.accept) status->size = text_.make(call).size();
    return status;
  }

 private:
  Text text_;
};

}  // namespace

std::optional<Status> HiddenFile::GetStatus(Call& call) {
  return PrivateStatus(call, *this, S_IFREG | permissions_, owner_(call));
}

void HiddenFile::SetStatus(Call& call, const StatusChange& change, Handle* handle) {
  // Tools truncate and date what they write to.
  if ((permissions_ & S_IWUSR) == 0 || change.attributes.WithoutMtime() != Attributes{})
    Node::SetStatus(call, change, handle);
}

std::unique_ptr<Handle> HiddenFile::Open(Call& call, int flags) {
  // The kernel lets root pass.
  if ((flags & O_ACCMODE) != O_RDONLY && (permissions_ & S_IWUSR) == 0) {
    throw Error(Fault::kDenied, "this file is only for reading").WithRemedy("see @help");
  }
  return open_(call, flags);
}

std::shared_ptr<Node> MakeTextFile(std::shared_ptr<DirectoryNode> parent, std::string_view name, mode_t permissions,
                                   HiddenFile::OwnerOf owner, Text text) {
  return std::make_shared<TextFile>(std::move(parent), name, permissions, std::move(owner), std::move(text));
}

size_t ReadText(std::string_view text, uint64_t offset, std::span<char> out) {
  return offset < text.size() ? text.copy(out.data(), out.size(), offset) : 0;
}

}  // namespace cellfs
