#include "store/model/interruption.h"

#include "store/model/error.h"

namespace cellfs {
namespace {

const Interruption*& Innermost() {
  static thread_local const Interruption* innermost = nullptr;
  return innermost;
}

}  // namespace

Interruption::Interruption(std::function<bool()> is_wanted)
    : is_wanted_(std::move(is_wanted)), outer_(std::exchange(Innermost(), this)) {}

Interruption::~Interruption() { Innermost() = outer_; }

void Interruption::Check() {
  if (Innermost() && Innermost()->is_wanted_()) throw Error(Fault::kInterrupted, "the wait was interrupted");
}

}  // namespace cellfs
