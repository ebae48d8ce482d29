#include "cluster/zookeeper/registry.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <future>
#include <thread>

#include "cluster/net/retry.h"
#include "tests/cluster/services.h"
#include "tests/fs/error_matchers.h"

namespace cellfs {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

template <typename Call>
auto Patiently(const Call& call) {
  return Retry(120s, [&](Deadline) { return call(); });
}

Member Named(const std::string& name) { return {name, {"127.0.0.1", 7000}, {"::1", 7001}, "c0ffee"}; }

class RegistryTest : public testing::Test {
 protected:
  std::unique_ptr<Registry> Open(std::chrono::milliseconds timeout = 60s, const std::string& secret = "secret") {
    return Registry::Open(where_, secret, timeout);
  }
  std::unique_ptr<Registry> Joined(Role role, const std::string& name, std::chrono::milliseconds timeout = 60s) {
    auto registry = Open(timeout);
    Attend(*registry, role, name);
    return registry;
  }
  static Timestamp Attend(Registry& registry, Role role, const std::string& name) {
    return Patiently([&] { return registry.Attend(role, Named(name)); });
  }
  std::vector<Member> Members(Role role) {
    const auto registry = Open();
    return Patiently([&] { return registry->Members(role); });
  }
  static Services& services() { return Services::Shared(); }

 private:
  ZooKeeperPath where_ = ZooKeeperPath::Parse(services().NewZooKeeperPath());
};

TEST(ZooKeeperPathTest, ReadsServersAndPath) {
  EXPECT_EQ(ZooKeeperPath::Parse("a:1,[::1]:2,c/x/y/").ToString(), "a:1,[::1]:2,c:2181/x/y");
  for (const char* bad : {"", "a:1", "a:1/", "/x", "a:1//x", "a:1/x/../y", "a:1/x y", "a:99999/x"}) {
    EXPECT_THAT([&] { ZooKeeperPath::Parse(bad); }, FailsWith(Fault::kInvalid)) << bad;
  }
}

TEST_F(RegistryTest, ListsEachRoleInTheOrderOfJoining) {
  EXPECT_THAT(Members(Role::kMaster), IsEmpty());
  const auto first = Joined(Role::kMaster, "zeta");
  const auto second = Joined(Role::kMaster, "alpha");
  const auto server = Joined(Role::kRegionServer, "server");
  Attend(*first, Role::kMaster, "zeta");
  EXPECT_THAT(Members(Role::kMaster), ElementsAre(Named("zeta"), Named("alpha")));
  EXPECT_THAT(Members(Role::kRegionServer), ElementsAre(Named("server")));
}

TEST_F(RegistryTest, TellsTheTime) {
  const auto now = [] {
    return std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch());
  };
  const auto registry = Joined(Role::kMaster, "a");
  const Duration before = now();
  const Duration told(Attend(*registry, Role::kMaster, "a"));
  EXPECT_GE(told, before - 1ms);
  EXPECT_LE(told, now());
}

TEST_F(RegistryTest, ANewNameReplacesTheOld) {
  const auto registry = Joined(Role::kRegionServer, "a");
  Attend(*registry, Role::kRegionServer, "a-2");
  EXPECT_THAT(Members(Role::kRegionServer), ElementsAre(Named("a-2")));
}

TEST_F(RegistryTest, MembersGoByLeavingEvictionOrClosing) {
  const auto leaving = Joined(Role::kRegionServer, "leaving");
  const auto evicted = Joined(Role::kRegionServer, "a");
  const auto staying = Joined(Role::kRegionServer, "a-2");
  Joined(Role::kRegionServer, "closed");
  Patiently([&] { leaving->Leave(); });
  Patiently([&] { staying->Evict(Role::kRegionServer, "a"); });
  EXPECT_THAT(Members(Role::kRegionServer), ElementsAre(Named("a-2")));

  Attend(*evicted, Role::kRegionServer, "a");
  EXPECT_THAT(Members(Role::kRegionServer), ElementsAre(Named("a-2"), Named("a")));
}

TEST_F(RegistryTest, AWrongSecretCanDoNothing) {
  const auto member = Joined(Role::kMaster, "a");
  const auto stranger = Open(60s, "guess");
  EXPECT_THAT([&] { Patiently([&] { stranger->Members(Role::kMaster); }); }, FailsWith(Fault::kDenied));
  EXPECT_THAT([&] { Patiently([&] { stranger->Evict(Role::kMaster, "a"); }); }, FailsWith(Fault::kDenied));
  EXPECT_THAT([&] { Attend(*stranger, Role::kMaster, "b"); }, FailsWith(Fault::kDenied));
  EXPECT_THAT([&] { Attend(*stranger, Role::kRegionServer, "b"); }, FailsWith(Fault::kDenied));
  EXPECT_THAT(Members(Role::kMaster), ElementsAre(Named("a")));
}

TEST_F(RegistryTest, CallsFailWhileZooKeeperIsPausedAndTheMemberComesBack) {
  const auto registry = Joined(Role::kMaster, "a", 2s);
  services().Signal("zookeeper", SIGSTOP);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT([&] { registry->Attend(Role::kMaster, Named("a")); }, FailsWith(Fault::kDisconnected));
    EXPECT_THAT([&] { registry->Members(Role::kMaster); }, FailsWith(Fault::kDisconnected));
  }
  services().Signal("zookeeper", SIGCONT);
  Attend(*registry, Role::kMaster, "a");
  EXPECT_THAT(Patiently([&] { return registry->Members(Role::kMaster); }), ElementsAre(Named("a")));
}

// Many at once, since the first attempt to connect must fail before the session has given its login.
TEST_F(RegistryTest, SessionsThatBeginWhileZooKeeperIsDownLogInOnceItIsUp) {
  const auto member = Joined(Role::kMaster, "a");
  services().Run("stop zookeeper");
  std::vector<std::future<std::vector<Member>>> listings(30);
  for (auto& listing : listings) listing = std::async(std::launch::async, [this] { return Members(Role::kMaster); });
  services().Run("start zookeeper");
  for (auto& listing : listings) EXPECT_THAT(listing.get(), ElementsAre(Named("a")));
}

TEST_F(RegistryTest, TheMemberComesBackAfterZooKeeperWasWiped) {
  const auto registry = Joined(Role::kRegionServer, "a", 2s);
  services().Run("stop zookeeper");
  EXPECT_THAT([&] { registry->Members(Role::kMaster); }, FailsWith(Fault::kDisconnected));
  std::filesystem::remove_all(services().directory() / "zookeeper");
  services().Run("start zookeeper");
  Attend(*registry, Role::kRegionServer, "a");
  EXPECT_THAT(Members(Role::kRegionServer), ElementsAre(Named("a")));
}

}  // namespace
}  // namespace cellfs
