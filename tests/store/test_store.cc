#include "tests/store/test_store.h"

#include <cstdlib>

#include "store/model/error.h"

namespace cellfs {

uint64_t Scaled(uint64_t usual) {
  const char* scale = std::getenv("CELLFS_TEST_SCALE");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return usual * (scale ? std::stoull(scale) : 1);
}

EngineOptions TinyOptions() {
  return {.memstore_bytes = 16 << 10,
          .cache_bytes = 32 << 10,
          .import_buffer_bytes = 400,
          .pack_bytes = 8 << 10,
          .largest_region_bytes = 3 << 10,
          .logged_import_bytes = 300,
          .reserve_bytes = 1 << 10,
          .blocks = {.size = 128, .blocks_per_partition = 3, .sample_bytes = 2048},
          .background = false};
}

TestStore::TestStore(EngineOptions options, std::shared_ptr<SimulatedDisk> disk, Timestamp time)
    : time_(time), disk_(std::move(disk)), options_(std::move(options)) {
  options_.clock = [this] { return time_ += 3; };
  Open();
}

void TestStore::Close() { std::exchange(engine_, nullptr)->Close(); }

void TestStore::Open() {
  Kill();
  engine_ = Engine::Open(disk_, options_);
}

void TestStore::OpenAfterPowerCut(uint64_t seed) {
  Kill();
  disk_ = disk_->AfterPowerCut(seed);
  Open();
}

TestTable::TestTable(const TestStore& store, const std::string& name, const FamilySettings& settings) : store_(store) {
  const auto found = store->FindTable(kDefaultNamespace, name, std::nullopt);
  id_ = found ? *found : store->CreateTable(kDefaultNamespace, name, {});
  if (!found) store->AddFamily(id_, {"f", settings});
}

MutationResult TestTable::Apply(const std::string& row, std::vector<Operation> operations) {
  return store_->Mutate(id_, {.row = row, .operations = std::move(operations)});
}

MutationResult TestTable::Set(const std::string& row, std::string value) {
  return Apply(row, {Put{TheColumn(), Value::Of(std::move(value))}});
}

std::optional<std::string> TestTable::Get(const std::string& row, const Moment& moment) const {
  const auto version = store_->Read(id_, moment)->Get(row, TheColumn());
  return version ? std::optional(version->value.view().ReadAll()) : std::nullopt;
}

std::vector<Version> TestTable::Versions(const std::string& row, const std::string& qualifier) const {
  return store_->Read(id_)->Versions(row, {"f", qualifier});
}

std::vector<std::string> TestTable::Rows(const ScanSpec& spec) const {
  std::vector<std::string> rows;
  const auto scanner = store_->Read(id_)->Scan(spec);
  while (const auto row = scanner->NextRow()) rows.emplace_back(*row);
  return rows;
}

void TestTable::SetRewind(Duration window) {
  store_->AlterTable(id_, [window](TableSettings& settings) { settings.rewind = window; });
}

std::string Noise(size_t size, uint64_t seed) {
  std::minstd_rand random(seed + 1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

std::vector<std::string> FilesHolding(const SimulatedDisk& disk, std::string_view bytes, std::string_view ending) {
  std::vector<std::string> names;
  for (const auto& [name, contents] : disk.Contents()) {
    if (name.ends_with(ending) && contents.find(bytes) != std::string::npos) names.push_back(name);
  }
  return names;
}

std::string Damage(SimulatedDisk& disk, std::string_view bytes, std::string_view ending) {
  const std::vector<std::string> names = FilesHolding(disk, bytes, ending);
  if (names.size() != 1) throw Error(Fault::kInvalid, "{} files hold {}", names.size(), Quoted(bytes));
  std::string contents = disk.Contents().at(names.front());
  contents[contents.find(bytes)] ^= 1;
  disk.Overwrite(names.front(), std::move(contents));
  return names.front();
}

}  // namespace cellfs
