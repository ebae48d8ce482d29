#pragma once

#include <memory>
#include <string_view>

#include "fs/tree/node.h"

namespace cellfs {

// The hidden file of the root that has this name, or null.
std::shared_ptr<Node> MakeMountFile(std::shared_ptr<DirectoryNode> root, std::string_view name);

}  // namespace cellfs
