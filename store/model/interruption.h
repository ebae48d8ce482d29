#pragma once

#include <functional>

namespace cellfs {

// While one lives, a wait on this thread that could be long asks it now and then whether to give up.
class Interruption {
 public:
  explicit Interruption(std::function<bool()> is_wanted);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  // Throws kInterrupted if the innermost one of this thread says so.
  static void Check();

 private:
  std::function<bool()> is_wanted_;
  const Interruption* outer_;
};

}  // namespace cellfs
