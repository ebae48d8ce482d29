#include "cluster/protocol/master_calls.h"
#include "cluster/protocol/region_calls.h"
#include "cluster/protocol/scan_items.h"
#include "tests/fuzz/target.h"

namespace cellfs {
namespace {

// Any pack exists.
class NamedPacks final : public PackNames {
 public:
  FileId NameOf(const ChunkSource& pack) override { return dynamic_cast<const Named&>(pack).id; }
  std::shared_ptr<const ChunkSource> Find(FileId pack, const Chunk& /*chunk*/) override {
    return std::make_shared<Named>(pack);
  }

 private:
  struct Named final : ChunkSource {
    explicit Named(FileId id) : id(id) {}
    void Read(const Chunk& /*chunk*/, uint64_t /*offset*/, std::span<char> /*out*/) const override { std::abort(); }

    FileId id;
  };
};

// What it reads must be written and read again unchanged.
template <typename Any>
FuzzTarget CallTarget(const Any& seed) {
  const auto rewrite = [](std::string_view bytes) {
    NamedPacks packs;
    Decoder in(bytes);
    Encoder out;
    WireWriter(out, &packs)(WireReader(in, &packs).Read<Any>());
    return std::string(out.view());
  };
  const auto run = [rewrite](std::string_view input) {
    const std::string once = rewrite(input);
    Require(rewrite(once) == once);
  };
  return {run, {ToBytes(seed)}};
}

void ReadScanItems(std::string_view input) {
  NamedPacks packs;
  Attributes attributes;
  for (ScanItemReader items(input); !items.done();) {
    const size_t size = items.at_row() ? items.Row(attributes).size() : items.Cell(packs).value.tail.size();
    Require(size < input.size());
  }
}

}  // namespace

FuzzTargets ClusterTargets() {
  const region_call::Mutate mutate{.mutation = {"row", {{{"f", "q"}}}, {Put{{"f", "q"}, Value::Of("value")}}}};
  const FuzzTarget region = CallTarget<region_call::Any>(mutate);
  const FuzzTarget master = CallTarget<master_call::Any>(master_call::AddFamily{.family = {"f"}});
  // The first byte says which decoder reads the rest.
  const auto run = [=](std::string_view input) {
    if (input.starts_with('r')) region.run(input.substr(1));
    if (input.starts_with('m')) master.run(input.substr(1));
    if (input.starts_with('s')) ReadScanItems(input.substr(1));
  };
  return {{"cluster_wire", {run, {'r' + region.seeds.front(), 'm' + master.seeds.front(), std::string("s\0\1a", 4)}}}};
}

}  // namespace cellfs
