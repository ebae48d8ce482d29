#pragma once

#include <string>

namespace cellfs {

struct NameRequest {
  std::string text;
  bool hex = false;
  bool shell = false;  // The key is written as the hbase shell does, with \xNN.
  bool decode = false;
  bool qualifier = false;
};

// The name of a key, or with `decode` the key of a name.
std::string RunName(const NameRequest& request);

}  // namespace cellfs
