#include "store/io/mapped_tail.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <mutex>
#include <utility>

namespace cellfs {
namespace {

constexpr uint64_t kWindowSize = 256 << 10;

// Where a write would fail with ENOSPC or EIO, a store into a mapping gets SIGBUS.
thread_local sigjmp_buf* volatile way_out = nullptr;
struct sigaction earlier_action;

void OnBusError(int signal) {
  if (way_out) siglongjmp(*way_out, 1);
  sigaction(signal, &earlier_action, nullptr);
  std::ignore = raise(signal);
}

void CatchBusErrors() {
  struct sigaction action{};
  action.sa_handler = OnBusError;
  // Then a jump out of the handler need not restore the signal mask, nor each copy save it.
  action.sa_flags = SA_NODEFER;
  sigaction(SIGBUS, &action, &earlier_action);
}

bool TryCopy(std::string_view bytes, char* to) {
  sigjmp_buf failure;
  if (sigsetjmp(failure, 0) != 0) {
    way_out = nullptr;
    return false;
  }
  way_out = &failure;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  std::memcpy(to, bytes.data(), bytes.size());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  way_out = nullptr;
  return true;
}

}  // namespace

bool MappedTail::Write(uint64_t offset, std::string_view bytes) {
  if (faulted_ || (offset - window_offset_ >= window_.size() && !MapAround(offset))) return false;
  const std::span room = window_.subspan(offset - window_offset_);
  if (bytes.size() > room.size()) return false;
  faulted_ = !TryCopy(bytes, room.data());
  return !faulted_;
}

void MappedTail::Unmap() {
  if (!window_.empty()) munmap(window_.data(), window_.size());
  window_ = {};
}

bool MappedTail::MapAround(uint64_t offset) {
  static std::once_flag once;
  std::call_once(once, CatchBusErrors);
  Unmap();
  // Writing them takes the room on disk, and brings the pages in faster than faults do.
  static std::array<char, kWindowSize> zeros;
  window_offset_ = offset / kWindowSize * kWindowSize;
  const size_t count = window_offset_ + kWindowSize - offset;
  if (std::cmp_not_equal(pwrite(file_.get(), zeros.data(), count, static_cast<off_t>(offset)), count)) return false;
  void* address =
      mmap(nullptr, kWindowSize, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), static_cast<off_t>(window_offset_));
  if (address == MAP_FAILED) return false;
  window_ = {static_cast<char*>(address), kWindowSize};
  return true;
}

}  // namespace cellfs
