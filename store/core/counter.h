#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "store/model/mutation.h"

namespace cellfs {

// The counter's new number, and its bytes. Throws kInvalid if `current` is no such counter or the sum overflows.
std::pair<int64_t, std::string> AddToCounter(const std::optional<Version>& current, const Add& add);

}  // namespace cellfs
