// usage: cluster_client HOST:PORT/PATH|hbase://HOST:PORT ROWS
// Drives a cluster, or HBase, through the client library. run.py describes the commands, which HBaseClient.java also
// follows.

#include <future>
#include <iostream>
#include <iterator>
#include <map>
#include <random>

#include "cluster/client/cluster.h"
#include "cluster/hbase/hbase.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr uint64_t kColumns = 5;
constexpr size_t kValueSize = 100;
constexpr uint64_t kShortScan = 50;

using Random = std::mt19937_64;
using Seconds = std::chrono::duration<double>;

std::string Key(uint64_t row) { return fmt::format("{:016x}", row * 0x9E3779B97F4A7C15); }
Column ColumnAt(uint64_t index) { return {"f", {'q', static_cast<char>('0' + index)}}; }

// Four random bits a byte.
std::string NewValue(Random& random) {
  std::string value(kValueSize, '\0');
  uint64_t bits = 0;
  for (size_t at = 0; at < value.size(); ++at, bits >>= 4) {
    if (at % 16 == 0) bits = random();
    value[at] = static_cast<char>('a' + (bits & 15));
  }
  return value;
}

void Require(bool holds, std::string_view what) {
  if (!holds) throw Error(Fault::kIo, "{} is wrong", what);
}

std::unique_ptr<Database> Open(std::string_view where, bool sync) {
  constexpr std::string_view kHBase = "hbase://";
  if (where.starts_with(kHBase)) return OpenHBase({Address::ParseList(where.substr(kHBase.size())), "bench"});
  return OpenCluster({.zookeeper = ZooKeeperPath::Parse(where), .sync = sync});
}

class Client {
 public:
  Client(std::string_view where, uint64_t rows)
      : database_(Open(where, false)), syncing_(Open(where, true)), rows_(rows) {}

  std::string Follow(const std::string& command, std::istream& arguments) {
    if (command == "load") {
      if (table_ != TableId{}) database_->DropTable(table_);
      return std::to_string(Load("bench"));
    }
    if (command == "load-into") return std::to_string(Load(*std::istream_iterator<std::string>(arguments)));
    if (command == "holder") return database_->Read(table_)->Regions().front().server;
    if (command == "rate") {
      std::string work;
      size_t clients = 0;
      double seconds = 0;
      arguments >> work >> clients >> seconds;
      return std::to_string(Rate(kWorks.at(work), clients, Seconds(seconds)));
    }
    if (command == "flush") {
      database_->Flush(table_);
    } else if (command == "share") {
      table_ = database_->FindTable(database_->FindNamespace(kDefaultNamespaceName, {}).value(), "bench", {}).value();
    } else if (command == "fill") {
      uint64_t count = 0;
      for (arguments >> count; count > 0; --count) PutFlushed(random_);
    } else {
      Require(command == "await", "the command");
      Require(database_->Read(table_)->Get(Key(0), ColumnAt(0)).has_value(), "the first row");
    }
    return "done";
  }

 private:
  // Returns how many units of work it has done.
  using Work = uint64_t (Client::*)(Random&);
  static const std::map<std::string, Work> kWorks;

  double Load(const std::string& name) {
    table_ = database_->CreateTable(database_->FindNamespace(kDefaultNamespaceName, {}).value(), name, {});
    database_->AddFamily(table_, {"f"});
    const auto start = SteadyClock::now();
    const auto import = database_->BeginImport(table_, {});
    const ImportFamily family = import->UseFamily({"f"});
    for (uint64_t row = 0; row < rows_; ++row) {
      import->BeginRecord(Key(row));
      for (uint64_t column = 0; column < kColumns; ++column) {
        import->Add({family, ColumnAt(column).qualifier, {.tail = NewValue(random_)}});
      }
    }
    import->Commit();
    return static_cast<double>(rows_ * kColumns) / Seconds(SteadyClock::now() - start).count();
  }

  double Rate(Work work, size_t clients, Seconds span) {
    const auto start = SteadyClock::now();
    std::vector<std::future<uint64_t>> threads(clients);
    for (auto& thread : threads) {
      thread = std::async(std::launch::async, [&, random = Random(random_())]() mutable {
        uint64_t done = 0;
        while (SteadyClock::now() - start < span) done += (this->*work)(random);
        return done;
      });
    }
    uint64_t done = 0;
    for (auto& thread : threads) done += thread.get();
    return static_cast<double>(done) / Seconds(SteadyClock::now() - start).count();
  }

  uint64_t Get(Random& random) {
    const auto version = database_->Read(table_)->Get(Key(random() % rows_), ColumnAt(random() % kColumns));
    Require(version && version->value.tail.size() == kValueSize, "a value");
    return 1;
  }

  uint64_t PutFlushed(Random& random) { return PutThrough(*database_, random); }
  uint64_t PutSynced(Random& random) { return PutThrough(*syncing_, random); }
  uint64_t PutThrough(Database& database, Random& random) const {
    database.Mutate(table_, {.row = Key(random() % rows_),
                             .operations = {Put{ColumnAt(random() % kColumns), {.tail = NewValue(random)}}},
                             .keep_directories = false});
    return 1;
  }

  uint64_t ScanShort(Random& random) {
    Require(CountCells({.start = Key(random() % rows_), .limit = kShortScan}) >= kColumns, "a short scan");
    return 1;
  }
  uint64_t ScanAll(Random& /*random*/) {
    Require(CountCells({}) == rows_ * kColumns, "the number of cells");
    return rows_ * kColumns;
  }
  uint64_t CountCells(ScanSpec spec) {
    uint64_t cells = 0;
    for (const auto scanner = database_->Read(table_)->Scan(std::move(spec)); scanner->NextRow();) {
      while (const ScannedCell* cell = scanner->NextCell()) cells += cell->value.tail.size() == kValueSize;
    }
    return cells;
  }

  std::unique_ptr<Database> database_;
  std::unique_ptr<Database> syncing_;
  uint64_t rows_;
  TableId table_{};
  Random random_;
};

const std::map<std::string, Client::Work> Client::kWorks = {
    {"get", &Client::Get},           {"put", &Client::PutFlushed},   {"put-synced", &Client::PutSynced},
    {"scan-50", &Client::ScanShort}, {"scan-all", &Client::ScanAll},
};

}  // namespace
}  // namespace cellfs

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only from printing the failure.
  try {
    cellfs::Require(argc == 3, "the number of arguments");
    cellfs::Client client(argv[1], std::stoull(argv[2]));
    for (std::string command; std::cin >> command;) std::cout << client.Follow(command, std::cin) << '\n' << std::flush;
  } catch (const std::exception& failure) {
    std::cerr << "cluster_client: " << failure.what() << '\n';
    return 1;
  }
}
