#pragma once

#include <cstdint>
#include <memory>

#include "fs/tree/node.h"

namespace cellfs {

enum class HelpTopic : uint8_t { kRoot, kNamespace, kTable, kView, kRow, kFamily, kSettings, kSnapshots };

std::shared_ptr<Node> MakeHelpFile(std::shared_ptr<DirectoryNode> parent, HelpTopic topic);

}  // namespace cellfs
