#include "cluster/daemon/identity.h"
#include "cluster/protocol/envelope.h"
#include "cluster/protocol/master_calls.h"
#include "cluster/protocol/region_calls.h"
#include "cluster/protocol/scan_items.h"
#include "cluster/rpc/outcome.h"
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

// The first byte picks the call.
template <typename... Calls>
void ReadAnswer(std::string_view input, const std::variant<Calls...>* /*any*/) {
  NamedPacks packs;
  Decoder in(input);
  size_t to_skip = in.Byte();
  ThrowIfFailure(in);
  WireReader reader(in, &packs);
  reader.Read<Stamp>();
  std::ignore = ((to_skip-- == 0 && (reader.Read<typename Calls::Answer>(), true)) || ...);
}

void ReadRequest(std::string_view input) {
  NamedPacks packs;
  Stamp stamp;
  Decoder in(input);
  ReadCall<region_call::Any>(in, stamp, &packs);
}

}  // namespace

FuzzTargets ClusterTargets() {
  const region_call::Mutate mutate{.mutation = {"row", {{{"f", "q"}}}, {Put{{"f", "q"}, Value::Of("value")}}}};
  const FuzzTarget region = CallTarget<region_call::Any>(mutate);
  const FuzzTarget master = CallTarget<master_call::Any>(master_call::AddFamily{.family = {"f"}});
  const FuzzTarget item = CallTarget(region_call::ImportedItem{.row = "r"});
  // The first byte says which decoder reads the rest.
  const auto run = [=](std::string_view input) {
    if (input.empty()) return;
    const std::string_view rest = input.substr(1);
    if (input.front() == 'r') region.run(rest);
    if (input.front() == 'm') master.run(rest);
    if (input.front() == 'i') item.run(rest);
    if (input.front() == 's') ReadScanItems(rest);
    if (input.front() == 'e') ReadRequest(rest);
    if (input.front() == 'R') ReadAnswer(rest, static_cast<const region_call::Any*>(nullptr));
    if (input.front() == 'M') ReadAnswer(rest, static_cast<const master_call::Any*>(nullptr));
    if (input.front() == 'z') ZooKeeperPath::Parse(rest);
    if (input.front() == 'n') Member::OfNode(std::string(rest));
    if (input.front() == 'f') ServerOfFolder(rest);
  };
  const std::string zeros(40, '\0');
  return {{"cluster_wire",
           {run,
            {'r' + region.seeds.front(), 'm' + master.seeds.front(), 'i' + item.seeds.front(), std::string("s\0\1a", 4),
             'e' + zeros, 'R' + zeros, 'M' + zeros, "za:1,[::1]/p/q", "na,b:1,,c,0000000001", "fserver-1-x"}}}};
}

}  // namespace cellfs
