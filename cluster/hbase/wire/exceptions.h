#pragma once

#include <string_view>

#include "store/model/error.h"

namespace cellfs::hbase {

// Readers take this for an empty family.
class NoSuchFamily : public Error {
 public:
  explicit NoSuchFamily(std::string_view cause);
};

// Throws the Error that stands for an exception of the server: a message with its class and its text.
[[noreturn]] void ThrowException(std::string_view exception);

}  // namespace cellfs::hbase
