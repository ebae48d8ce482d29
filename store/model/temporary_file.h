#pragma once

#include <string_view>

#include "store/model/descriptor.h"
#include "store/model/error.h"

namespace cellfs {

// Without a name, in $TMPDIR or else /var/tmp. Not in /tmp, which is often memory.
Descriptor OpenTemporaryFile();
// For a call on one that has just set errno.
Error TemporaryFileFailure(std::string_view action);

}  // namespace cellfs
