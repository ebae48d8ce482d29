#include "store/format/manifest.h"

#include "store/format/coding.h"

namespace cellfs {

std::string Manifest::Encode() const {
  Encoder out;
  out.Bytes(root.Encode());
  out.Bytes(location);
  out.Varint(files.size());
  for (const DiskEntry& file : files) {
    out.Bytes(file.name);
    out.Varint(file.size);
  }
  return std::string(out.view());
}

Manifest Manifest::Decode(std::string_view bytes) {
  Decoder in(bytes);
  Manifest manifest{.root = Root::Decode(in.Bytes())};
  manifest.location = in.Bytes();
  manifest.files.resize(in.Count());
  for (DiskEntry& file : manifest.files) {
    file = {std::string(in.Bytes()), in.Varint()};
    if (!FileName::Parse(file.name)) Decoder::Fail();
  }
  return manifest;
}

}  // namespace cellfs
