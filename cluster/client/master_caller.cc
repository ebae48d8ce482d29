#include "cluster/client/master_caller.h"

namespace cellfs {

Address MasterCaller::Find() {
  std::unique_lock lock(mutex_);
  if (known_ && !doubted_) return *known_;
  lock.unlock();
  std::vector<Member> masters;
  try {
    masters = registry_.Members(Role::kMaster);
  } catch (const Error& error) {
    lock.lock();
    if (known_ && IsPassing(error)) return *known_;
    throw;
  }
  if (masters.empty()) throw Error(Fault::kTryAgain, "no master is up");
  lock.lock();
  doubted_ = false;
  return *(known_ = masters.front().address);
}

}  // namespace cellfs
