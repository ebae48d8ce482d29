#include "store/engine/engine.h"
#include "store/io/local_disk.h"
#include "tests/bench/engine_workloads.h"

namespace cellfs {
namespace {

// With the default settings: three versions, and a day of history.
class Cellfs final : public BenchedEngine {
 public:
  explicit Cellfs(const std::filesystem::path& directory)
      : engine_(Engine::Open(OpenLocalDisk(directory), {.memstore_bytes = kBufferBytes, .cache_bytes = kCacheBytes})),
        table_(engine_->CreateTable(engine_->FindNamespace(kDefaultNamespaceName, {}).value(), "bench", {})) {
    engine_->AddFamily(table_, {column_.family});
  }

  void Put(std::string_view row, std::string_view qualifier, std::string_view value) override {
    auto& put = std::get<cellfs::Put>(mutation_.operations.front());
    mutation_.row = row;
    put.column.qualifier = qualifier;
    put.value.tail = value;
    engine_->Mutate(table_, mutation_);
  }

  void Get(std::string_view row, std::string_view qualifier, const Visitor& visit) override {
    column_.qualifier = qualifier;
    if (const auto version = engine_->Read(table_)->Get(row, column_)) visit(row, qualifier, version->value.tail);
  }

  void GetRow(std::string_view row, const Visitor& visit) override { Visit(ScanSpec::OfRow(row), visit); }

  void Scan(std::string_view start, uint64_t rows, const Visitor& visit) override {
    Visit({.start = std::string(start), .limit = rows}, visit);
  }

  void Settle() override {
    engine_->Flush(table_);
    engine_->Maintain();
  }

 private:
  void Visit(ScanSpec spec, const Visitor& visit) {
    const auto scanner = engine_->Read(table_)->Scan(std::move(spec));
    while (const auto row = scanner->NextRow()) {
      while (const ScannedCell* cell = scanner->NextCell()) visit(*row, cell->qualifier, cell->value.tail);
    }
  }

  std::unique_ptr<Engine> engine_;
  TableId table_;
  Column column_{"f"};
  Mutation mutation_{.operations = {cellfs::Put{column_}}, .keep_directories = false};
};

}  // namespace

std::unique_ptr<BenchedEngine> OpenBenchedEngine(const std::filesystem::path& directory) {
  return std::make_unique<Cellfs>(directory);
}

}  // namespace cellfs
