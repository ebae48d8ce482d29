#include "cluster/hbase/cell_spool.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <filesystem>
#include <numeric>

#include "store/model/error.h"
#include "store/model/temporary_file.h"

namespace cellfs::hbase {
namespace {

// Each cell is its TTL, or zero, and then as in a cell block.
SpooledCell TakeSpooled(std::string_view& bytes) {
  Duration::rep ttl = 0;
  std::memcpy(&ttl, bytes.data(), sizeof ttl);
  bytes.remove_prefix(sizeof ttl);
  return {TakeCell(bytes), ttl == 0 ? std::nullopt : std::optional(Duration(ttl))};
}

}  // namespace

void CellSpool::Add(const SpooledCell& cell) {
  if (buffer_.size() >= run_bytes_) Spill();
  uint64_t prefix = 0;
  cell.row.copy(reinterpret_cast<char*>(&prefix), sizeof prefix);
  places_.push_back({boost::endian::big_to_native(prefix), buffer_.size()});
  const Duration::rep ttl = cell.ttl.value_or(Duration::zero()).count();
  buffer_.append(reinterpret_cast<const char*>(&ttl), sizeof ttl);
  AppendCell(buffer_, cell);
}

void CellSpool::ForEach(const std::function<void(const SpooledCell&)>& visit) {
  if (runs_.empty()) Finish();
  std::vector<std::string_view> rests = runs_;
  std::vector<SpooledCell> heads(rests.size());
  std::vector<size_t> heap;
  const auto is_later = [&](size_t one, size_t other) {
    const auto order = CompareKeys(heads[one], heads[other]);
    return std::is_eq(order) ? one > other : std::is_gt(order);
  };
  const auto advance = [&](size_t run) {
    if (rests[run].empty()) return;
    heads[run] = TakeSpooled(rests[run]);
    heap.push_back(run);
    std::ranges::push_heap(heap, is_later);
  };
  for (size_t run = 0; run < rests.size(); ++run) advance(run);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, is_later);
    const size_t run = heap.back();
    heap.pop_back();
    visit(heads[run]);
    advance(run);
  }
}

void CellSpool::Drain(const std::function<void(std::string_view)>& write) {
  constexpr size_t kPieceSize = 1 << 20;
  const auto at = [&](const Place& place) { return std::string_view(buffer_).substr(place.offset); };
  std::ranges::stable_sort(places_, [&](const Place& one, const Place& other) {
    if (one.prefix != other.prefix) return one.prefix < other.prefix;
    std::string_view first = at(one);
    std::string_view second = at(other);
    return std::is_lt(CompareKeys(TakeSpooled(first), TakeSpooled(second)));
  });
  std::string piece;
  for (const Place& place : places_) {
    std::string_view rest = at(place);
    TakeSpooled(rest);
    piece.append(at(place).data(), rest.data());
    if (piece.size() < kPieceSize) continue;
    write(piece);
    piece.clear();
  }
  write(piece);
  places_.clear();
  buffer_.clear();
}

void CellSpool::Spill() {
  if (!file_) file_ = OpenTemporaryFile();
  run_sizes_.push_back(buffer_.size());
  Drain([&](std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) throw Error::FromErrno("write", "the temporary file of an import");
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
  });
}

void CellSpool::Finish() {
  if (const size_t size = std::reduce(run_sizes_.begin(), run_sizes_.end()); size > 0) {
    void* const mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, file_.get(), 0);
    if (mapped == MAP_FAILED) throw Error::FromErrno("map", "the temporary file of an import");
    mapping_ = {static_cast<const char*>(mapped), [mapped, size](const char*) { munmap(mapped, size); }};
  }
  runs_.reserve(run_sizes_.size() + 1);
  for (const char* next = mapping_.get(); const size_t size : run_sizes_) {
    runs_.emplace_back(std::exchange(next, next + size), size);
  }
  last_run_.reserve(buffer_.size());
  Drain([&](std::string_view bytes) { last_run_ += bytes; });
  buffer_.shrink_to_fit();
  runs_.push_back(last_run_);
}

}  // namespace cellfs::hbase
