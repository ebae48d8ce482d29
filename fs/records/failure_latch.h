#pragma once

#include <exception>

namespace cellfs {

// For work that cannot go on from a failure: once one action has thrown, each later one throws the same.
class FailureLatch {
 public:
  template <typename Action>
  auto Run(const Action& action) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      return action();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  std::exception_ptr failure_;
};

}  // namespace cellfs
