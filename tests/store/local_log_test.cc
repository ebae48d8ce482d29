// A log on a real disk, where appends that come fast go through a mapping.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "store/io/local_disk.h"
#include "store/model/error.h"
#include "tests/store/test_store.h"

namespace cellfs {
namespace {

class LocalLog : public testing::Test {
 protected:
  static std::filesystem::path NewFolder() {
    std::string name = testing::TempDir() + "cellfs-XXXXXX";
    if (!mkdtemp(name.data())) throw Error::FromErrno("create", name);
    return name;
  }

  void TearDown() override { std::filesystem::remove_all(folder); }

  void Append(int records, size_t size = 100) {
    for (int record = 0; record < records; ++record) {
      const std::string bytes = Noise(size, appended.size());
      log->Append(bytes);
      appended += bytes;
    }
  }

  std::string Contents() { return disk->ReadAll(disk->List().at(0)); }

  std::filesystem::path folder = NewFolder();
  std::shared_ptr<Disk> disk = OpenLocalDisk(folder);
  std::unique_ptr<AppendableFile> log = disk->CreateLog("log");
  std::string appended;
};

TEST_F(LocalLog, ShowsEachAppendAtOnceAndEndsWithoutItsZeros) {
  for (const size_t large : {5000, 300'000, 1}) {
    Append(4000);
    Append(1, large);
    Append(10);
    const std::string contents = Contents();
    EXPECT_GT(contents.size(), appended.size());
    EXPECT_TRUE(contents.starts_with(appended));
    EXPECT_EQ(contents.find_first_not_of('\0', appended.size()), std::string::npos);
    log->Sync();
  }
  log.reset();
  EXPECT_TRUE(Contents() == appended);
}

TEST_F(LocalLog, GoesOnByWritesWhenItsMappingFaults) {
  Append(1000);
  std::filesystem::resize_file(folder / "log", 0);
  const size_t lost = appended.size();
  Append(1000);
  log.reset();
  EXPECT_TRUE(Contents().substr(lost) == appended.substr(lost));
}

TEST_F(LocalLog, IsAsItWasAfterAnAppendThatFindsNoRoom) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{400'050, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_ANY_THROW(Append(5000));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::ignore = std::signal(SIGXFSZ, handler);
  EXPECT_EQ(appended.size(), 400'000);
  EXPECT_TRUE(Contents() == appended);
  Append(1000);
  log.reset();
  EXPECT_TRUE(Contents() == appended);
}

TEST_F(LocalLog, KeepsEveryWriteOfAProcessThatIsKilled) {
  constexpr int kRows = 5000;
  log.reset();
  disk->Remove("log");
  const auto write_and_die = [&] {
    const auto engine = Engine::Open(disk, {.background = false});
    const TableId table = engine->CreateTable(kDefaultNamespace, "t", {});
    engine->AddFamily(table, {"f"});
    for (int row = 0; row < kRows; ++row)
      engine->Mutate(table, {.row = std::to_string(row), .operations = {Put{TheColumn()}}});
    std::ignore = raise(SIGKILL);
  };
  EXPECT_EXIT(write_and_die(), testing::KilledBySignal(SIGKILL), "");
  // The second time, the log with the zeros is no longer the last.
  for (int time = 0; time < 2; ++time) {
    const auto engine = Engine::Open(disk, {.background = false});
    const auto scanner = engine->Read(engine->FindTable(kDefaultNamespace, "t", {}).value())->Scan({});
    int rows = 0;
    while (scanner->NextRow()) ++rows;
    EXPECT_EQ(rows, kRows);
  }
}

}  // namespace
}  // namespace cellfs
