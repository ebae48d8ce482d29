#pragma once

#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cellfs {

// A decoder under test. It may throw Error. All else that escapes, and any failed Require, is a finding.
struct FuzzTarget {
  std::function<void(std::string_view input)> run;
  std::vector<std::string> seeds;
};
using FuzzTargets = std::map<std::string, FuzzTarget>;

FuzzTargets ClusterTargets();
FuzzTargets HBaseTargets();
FuzzTargets StoreTargets();
FuzzTargets TextTargets();
FuzzTargets TypedTargets();

inline void Require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace cellfs
