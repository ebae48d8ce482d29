#pragma once

#include <gmock/gmock.h>

#include <string>

#include "store/model/error.h"

namespace cellfs {

// Matches a function that throws this fault, with `words` in its cause.
inline auto FailsWith(Fault fault, const std::string& words = "") {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::fault, fault),
                                               testing::Property(&Error::what, testing::HasSubstr(words))));
}

}  // namespace cellfs
