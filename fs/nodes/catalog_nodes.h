#pragma once

#include <memory>

#include "fs/tree/node.h"

namespace cellfs {

// The directory of namespaces, from which all other nodes descend.
std::shared_ptr<DirectoryNode> MakeRoot();

}  // namespace cellfs
