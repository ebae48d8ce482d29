#pragma once

#include <bit>
#include <boost/pfr/core.hpp>

#include "store/format/archive.h"
#include "store/format/file_name.h"
#include "store/model/error.h"

namespace cellfs {

// A large value travels as the places of its chunks in packs. Each side has its own kind of object for a pack.
class PackNames {
 public:
  virtual ~PackNames() = default;
  virtual FileId NameOf(const ChunkSource& pack) = 0;
  virtual std::shared_ptr<const ChunkSource> Find(FileId pack, const Chunk& chunk) = 0;
};

// A plain struct is its members in the order of their declaration.
class WireWriter : public ArchiveWriter<WireWriter> {
 public:
  explicit WireWriter(Encoder& out, PackNames* packs = nullptr) : ArchiveWriter(out), packs_(packs) {}

  using ArchiveWriter::Put;
  void Put(const Extent& extent) {
    (*this)(extent.source ? packs_->NameOf(*extent.source) : FileId{}, extent.chunk, extent.skip, extent.size);
  }
  void Put(double number) { out_.Fixed(std::bit_cast<uint64_t>(number)); }
  void Put(const Version& version) { (*this)(static_cast<const VersionInfo&>(version), version.value); }
  template <typename First, typename Second>
  void Put(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <typename T>
  friend void Members(WireWriter& io, const T& plain) {
    std::apply(io, boost::pfr::structure_tie(plain));
  }

 private:
  PackNames* packs_;
};

class WireReader : public ArchiveReader<WireReader> {
 public:
  explicit WireReader(Decoder& in, PackNames* packs = nullptr) : ArchiveReader(in), packs_(packs) {}

  using ArchiveReader::Get;
  void Get(Extent& extent) {
    FileId pack{};
    (*this)(pack, extent.chunk, extent.skip, extent.size);
    if (extent.size > kMaxValueSize) Decoder::Fail();
    if (pack == FileId{}) return;
    const uint64_t size = extent.chunk.size;
    if (!packs_ || size > kMaxValueSize || extent.size > size || extent.skip > size - extent.size) Decoder::Fail();
    extent.source = packs_->Find(pack, extent.chunk);
  }
  void Get(double& number) { number = std::bit_cast<double>(in_.Fixed<uint64_t>()); }
  void Get(Version& version) { (*this)(static_cast<VersionInfo&>(version), version.value); }
  template <typename First, typename Second>
  void Get(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <typename T>
  T Read() {
    T value{};
    (*this)(value);
    return value;
  }

  template <typename T>
  friend void Members(WireReader& io, T& plain) {
    std::apply(io, boost::pfr::structure_tie(plain));
  }

 private:
  PackNames* packs_;
};

template <typename T>
std::string ToBytes(const T& value) {
  Encoder out;
  WireWriter{out}(value);
  return std::string(out.view());
}

template <typename T>
T FromBytes(std::string_view bytes) {
  Decoder in(bytes);
  return WireReader(in).Read<T>();
}

}  // namespace cellfs
