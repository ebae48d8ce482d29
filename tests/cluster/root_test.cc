#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <future>
#include <map>
#include <thread>

#include "cluster/root/shared_root.h"
#include "tests/cluster/services.h"
#include "tests/fs/error_matchers.h"

namespace cellfs {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::UnorderedElementsAre;

enum class Kind : uint8_t { kLocal, kHdfs };

std::string Read(Disk& disk, const std::string& name, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  disk.Read(name, offset, bytes);
  return bytes;
}

std::map<std::string, std::string> Contents(Disk& disk) {
  std::map<std::string, std::string> contents;
  for (const DiskEntry& entry : disk.List()) contents[entry.name] = disk.ReadAll(entry);
  return contents;
}

std::unique_ptr<AppendableFile> Flushed(Disk& disk, const std::string& name, std::string_view bytes) {
  auto file = disk.Create(name);
  file->Append(bytes);
  file->Flush();
  return file;
}

// Two servers on one root. The first has a folder open.
class RootTest : public testing::TestWithParam<Kind> {
 protected:
  RootTest() {
    root_->MakeFolder("mine");
    disk_ = root_->OpenFolder("mine");
  }

  ScratchDirectory scratch_;
  std::string location_ =
      GetParam() == Kind::kHdfs ? Services::Shared().NewHdfsRoot() : (scratch_.path() / "new/root").native();
  std::shared_ptr<SharedRoot> root_ = SharedRoot::Open(location_);
  std::shared_ptr<SharedRoot> other_ = SharedRoot::Open(location_);
  std::shared_ptr<Disk> disk_;
};

TEST_P(RootTest, MakesListsAndRemovesFolders) {
  EXPECT_EQ(root_->Location(), location_);
  EXPECT_FALSE(root_->Exists("data"));
  EXPECT_THAT([&] { root_->OpenFolder("data"); }, FailsWith(Fault::kNotFound));
  root_->MakeFolder("data");
  Flushed(*root_->OpenFolder("data"), "file", "x");
  other_->MakeFolder("data");
  EXPECT_TRUE(other_->Exists("data"));
  EXPECT_THAT(other_->List(), UnorderedElementsAre("data", "mine"));
  other_->RemoveFolder("data");
  root_->RemoveFolder("data");
  EXPECT_THAT(root_->List(), ElementsAre("mine"));
}

TEST_P(RootTest, KeepsLargeFilesByteForByte) {
  std::string bytes(3'000'017, '\0');
  for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<char>(at * at >> 7);
  auto file = disk_->Create("file");
  const std::string_view all = bytes;
  file->Append(std::array{all.substr(0, 5), all.substr(5, 0), all.substr(5, 2'000'000)});
  file->Append(all.substr(2'000'005));
  file.reset();
  disk_->Sync("file");
  const auto theirs = other_->OpenFolder("mine");
  EXPECT_TRUE(Contents(*theirs).at("file") == bytes);
  EXPECT_EQ(Read(*theirs, "file", 1'234'567, 99), bytes.substr(1'234'567, 99));
  EXPECT_GT(disk_->GetSpace().total, bytes.size());
}

TEST_P(RootTest, ReadsAFileAsItGrows) {
  const auto file = disk_->Create("pack");
  const auto theirs = other_->OpenFolder("mine");
  for (uint64_t round = 0; round < 4; ++round) {
    const std::string chunk(700, static_cast<char>('a' + round));
    file->Append(chunk);
    round % 2 == 0 ? file->Flush() : disk_->Sync("pack");
    EXPECT_EQ(Read(*disk_, "pack", round * 700, 700), chunk);
    EXPECT_EQ(Read(*theirs, "pack", round * 700, 700), chunk);
  }
}

TEST_P(RootTest, ReportsEachFaultByItsKind) {
  const auto open = Flushed(*disk_, "open", "abc");
  Flushed(*disk_, "closed", "abc");
  EXPECT_THAT([&] { disk_->Create("open"); }, FailsWith(Fault::kExists));
  EXPECT_THAT([&] { disk_->Create("closed"); }, FailsWith(Fault::kExists));
  EXPECT_THAT([&] { Read(*disk_, "closed", 1, 3); }, FailsWith(Fault::kIo));
  EXPECT_THAT([&] { Read(*disk_, "absent", 0, 1); }, FailsWith(Fault::kIo));
  disk_->Remove("absent");
}

TEST_P(RootTest, ANameShowsTheFileThatHasItNow) {
  Flushed(*disk_, "ROOT", "old");
  EXPECT_EQ(Read(*disk_, "ROOT", 0, 3), "old");
  auto still_open = Flushed(*disk_, "ROOT.new", "new");
  disk_->Rename("ROOT.new", "ROOT");
  disk_->SyncNames();
  still_open.reset();
  EXPECT_THAT(Contents(*disk_), ElementsAre(Pair("ROOT", "new")));
  disk_->Remove("ROOT");
  EXPECT_THAT(disk_->List(), IsEmpty());
  Flushed(*disk_, "ROOT", "3rd");
  EXPECT_EQ(Read(*disk_, "ROOT", 0, 3), "3rd");
}

TEST_P(RootTest, SealingMakesSizesTrue) {
  const auto first = Flushed(*disk_, "first", "12");
  first->Append("345");
  first->Flush();
  const auto empty = disk_->Create("empty");
  other_->Seal("mine", {"first", "empty", "absent"});
  EXPECT_THAT(Contents(*other_->OpenFolder("mine")), ElementsAre(Pair("empty", ""), Pair("first", "12345")));
}

TEST_P(RootTest, ADeposedOwnerChangesNothing) {
  Flushed(*disk_, "ROOT", "root");
  auto log = Flushed(*disk_, "log", "acknowledged");
  auto unused = disk_->Create("unused");
  other_->TakeOver("mine", "theirs");

  log->Append(" too late");
  unused->Append("too late");
  EXPECT_THAT([&] { log->Flush(); }, FailsWith(Fault::kStale));
  EXPECT_THAT([&] { log->Sync(); }, FailsWith(Fault::kStale));
  EXPECT_THAT([&] { unused->Sync(); }, FailsWith(Fault::kStale));
  EXPECT_THAT([&] { disk_->Sync("log"); }, FailsWith(Fault::kStale));
  EXPECT_THAT([&] { disk_->Create("next"); }, FailsWith(Fault::kStale));
  EXPECT_THAT([&] { disk_->Rename("log", "ROOT"); }, FailsWith(Fault::kStale));
  EXPECT_THAT([&] { disk_->Remove("ROOT"); }, FailsWith(Fault::kStale));
  EXPECT_THAT([&] { disk_->SyncNames(); }, FailsWith(Fault::kStale));
  EXPECT_FALSE(root_->Exists("mine"));
  log.reset();
  unused.reset();

  EXPECT_THAT(root_->List(), ElementsAre("theirs"));
  const auto theirs = other_->OpenFolder("theirs");
  theirs->Sync("log");
  EXPECT_THAT(Contents(*theirs), ElementsAre(Pair("ROOT", "root"), Pair("log", "acknowledged"), Pair("unused", "")));
}

TEST_P(RootTest, TakingOverReplacesNoFolder) {
  root_->MakeFolder("taken");
  EXPECT_THAT([&] { other_->TakeOver("mine", "taken"); }, FailsWith(Fault::kExists));
  EXPECT_THAT(root_->List(), UnorderedElementsAre("mine", "taken"));
}

TEST_P(RootTest, OneOfConcurrentTakersWins) {
  Flushed(*disk_, "log", "bytes");
  const auto take = [](SharedRoot& root, const std::string& name) {
    try {
      root.TakeOver("mine", name);
      return true;
    } catch (const Error& error) {
      EXPECT_EQ(error.fault(), Fault::kNotFound) << error.what();
      return false;
    }
  };
  auto rival = std::async(std::launch::async, take, std::ref(*other_), "b");
  const bool won = take(*root_, "a");
  EXPECT_NE(rival.get(), won);
  EXPECT_THAT(Contents(*root_->OpenFolder(won ? "a" : "b")), ElementsAre(Pair("log", "bytes")));
}

// Counts the bytes that were acknowledged before the fence came down.
void WriteUntilFenced(AppendableFile& log, std::mutex& append_mutex, uint64_t& appended,
                      std::atomic<uint64_t>& acknowledged) {
  try {
    while (true) {
      std::unique_lock lock(append_mutex);
      log.Append("x");
      const uint64_t end = ++appended;
      lock.unlock();
      log.Flush();
      lock.lock();
      acknowledged = std::max(acknowledged.load(), end);
    }
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::kStale) << error.what();
  }
}

TEST_P(RootTest, TheTakerSeesEveryConcurrentFlushThatSucceeded) {
  for (int round = 0; round < (GetParam() == Kind::kHdfs ? 3 : 60); ++round) {
    const std::string name = "server" + std::to_string(round);
    root_->MakeFolder(name);
    const auto log = root_->OpenFolder(name)->Create("log");
    std::mutex append_mutex;
    uint64_t appended = 0;
    std::atomic<uint64_t> acknowledged = 0;
    const auto write = [&] { WriteUntilFenced(*log, append_mutex, appended, acknowledged); };
    std::jthread first(write);
    std::jthread second(write);
    // As a server does. A lone data node does not survive the recovery of a file that is being written.
    const std::jthread watcher([&] {
      while (GetParam() == Kind::kHdfs && root_->Exists(name))
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    });
    while (acknowledged == 0) std::this_thread::yield();

    other_->TakeOver(name, name + "-dead");
    const auto theirs = other_->OpenFolder(name + "-dead");
    const std::string seen = Contents(*theirs).at("log");
    first.join();
    second.join();
    EXPECT_GE(seen.size(), acknowledged);
    EXPECT_EQ(theirs->List().at(0).size, seen.size());
  }
}

INSTANTIATE_TEST_SUITE_P(Local, RootTest, testing::Values(Kind::kLocal));
INSTANTIATE_TEST_SUITE_P(Hdfs, RootTest, testing::Values(Kind::kHdfs));

TEST(LocalRootTest, IsPrivate) {
  const ScratchDirectory scratch;
  const auto root = SharedRoot::Open(scratch.path() / "root/");
  root->MakeFolder("a");
  const auto file = Flushed(*root->OpenFolder("a"), "file", "x");
  root->TakeOver("a", "b");
  using enum std::filesystem::perms;
  for (const char* name : {"root", "root/b", "root/b/file"}) {
    EXPECT_EQ(status(scratch.path() / name).permissions() & (group_all | others_all), none) << name;
  }
}

TEST(LocalRootTest, RefusesOtherSchemes) {
  EXPECT_THAT([] { SharedRoot::Open("s3://bucket/path"); }, FailsWith(Fault::kInvalid));
  EXPECT_THAT([] { SharedRoot::Open(""); }, FailsWith(Fault::kInvalid));
}

class HdfsRootTest : public testing::Test {
 protected:
  // Hadoop's own tools.
  std::string Run(const std::string& tool, const std::string& arguments) {
    return services_.Run(fmt::format("java org.apache.hadoop.{} {} {}", tool, arguments, location_));
  }

  Services& services_ = Services::Shared();
  std::string location_ = services_.NewHdfsRoot();
  std::shared_ptr<SharedRoot> root_ = SharedRoot::Open(location_);
};

TEST_F(HdfsRootTest, IsPrivate) {
  root_->MakeFolder("a");
  Flushed(*root_->OpenFolder("a"), "file", "x");
  EXPECT_EQ(Run("fs.FsShell", fmt::format("-stat %a {0}/a/file {0}/a", location_)), "600\n700\n700");
}

TEST_F(HdfsRootTest, AQuotaCountsAsTheSpace) {
  root_->MakeFolder("a");
  Run("hdfs.tools.DFSAdmin", "-setSpaceQuota 1m");
  const auto disk = root_->OpenFolder("a");
  EXPECT_EQ(disk->GetSpace().total, 1 << 20);
  const auto file = disk->Create("file");
  file->Append("a block is charged whole while it is open");
  EXPECT_THAT([&] { file->Flush(); }, FailsWith(Fault::kNoSpace));
  EXPECT_THAT([&] { file->Append("more"); }, FailsWith(Fault::kNoSpace));
}

TEST_F(HdfsRootTest, AnAbsentNameNodeIsRefusedAtFirstAndAwaitedLater) {
  root_->MakeFolder("a");
  const auto disk = root_->OpenFolder("a");
  auto log = Flushed(*disk, "log", "before, ");
  services_.Run("stop namenode");
  EXPECT_THAT([&] { SharedRoot::Open(location_); }, FailsWith(Fault::kIo, "Connection refused"));
  log->Append("meanwhile");
  log->Flush();
  auto waiting = std::async(std::launch::async, [&] { Flushed(*disk, "next", "after"); });
  services_.Run("start namenode");
  waiting.get();
  log.reset();
  EXPECT_THAT(Contents(*disk), ElementsAre(Pair("log", "before, meanwhile"), Pair("next", "after")));
}

}  // namespace
}  // namespace cellfs
