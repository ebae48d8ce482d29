#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <chrono>
#include <stdexcept>
#include <thread>

#include "tests/bench/engine_workloads.h"

namespace cellfs {
namespace {

void Check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

// A key is a row and then a qualifier. It keeps one version, and has its defaults but for zstd, filter and memory.
class Rocksdb final : public BenchedEngine {
 public:
  explicit Rocksdb(const std::filesystem::path& directory) {
    rocksdb::BlockBasedTableOptions table;
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    table.block_cache = rocksdb::NewLRUCache(kCacheBytes);
    rocksdb::Options options;
    options.create_if_missing = true;
    options.compression = rocksdb::kZSTD;
    options.write_buffer_size = kBufferBytes / options.max_write_buffer_number;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
#if ROCKSDB_MAJOR >= 10
    Check(rocksdb::DB::Open(options, directory, &database_));
#else
    rocksdb::DB* opened = nullptr;
    Check(rocksdb::DB::Open(options, directory, &opened));
    database_.reset(opened);
#endif
  }

  void Put(std::string_view row, std::string_view qualifier, std::string_view value) override {
    Check(database_->Put({}, key_.assign(row).append(qualifier), value));
  }

  void Get(std::string_view row, std::string_view qualifier, const Visitor& visit) override {
    rocksdb::PinnableSlice value;
    Check(database_->Get({}, database_->DefaultColumnFamily(), key_.assign(row).append(qualifier), &value));
    visit(row, qualifier, value.ToStringView());
  }

  void GetRow(std::string_view row, const Visitor& visit) override { Scan(row, 1, visit); }

  void Scan(std::string_view start, uint64_t rows, const Visitor& visit) override {
    const std::unique_ptr<rocksdb::Iterator> cursor(database_->NewIterator({}));
    uint64_t left = rows * kQualifiers.size();
    for (cursor->Seek(start); cursor->Valid(); cursor->Next()) {
      const std::string_view key = cursor->key().ToStringView();
      const size_t row_size = key.size() - kQualifiers.front().size();
      visit(key.substr(0, row_size), key.substr(row_size), cursor->value().ToStringView());
      if (--left == 0) break;
    }
    Check(cursor->status());
  }

  void Settle() override {
    Check(database_->Flush({}));
    while (Count("rocksdb.compaction-pending") + Count("rocksdb.num-running-compactions") > 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

 private:
  uint64_t Count(const char* property) {
    uint64_t count = 0;
    database_->GetIntProperty(property, &count);
    return count;
  }

  std::unique_ptr<rocksdb::DB> database_;
  std::string key_;
};

}  // namespace

std::unique_ptr<BenchedEngine> OpenBenchedEngine(const std::filesystem::path& directory) {
  return std::make_unique<Rocksdb>(directory);
}

}  // namespace cellfs
