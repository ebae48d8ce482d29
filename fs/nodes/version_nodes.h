#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fs/nodes/family_node.h"

namespace cellfs {

// QUALIFIER@TS, or QUALIFIER@/ without a timestamp.
std::shared_ptr<Node> MakeVersionNode(std::shared_ptr<FamilyNode> family, std::string_view name, std::string qualifier,
                                      std::optional<Timestamp> timestamp);

// Why such a name cannot be created, written or renamed.
Error VersionNameRefusal(std::string_view name);

}  // namespace cellfs
