#include "tests/cluster/test_cluster.h"

#include <algorithm>
#include <fstream>

#include "cluster/daemon/identity.h"
#include "cluster/master/master.h"
#include "cluster/regionserver/region_server.h"
#include "cluster/rpc/credential.h"

namespace cellfs {
namespace {

std::jthread Launch(std::unique_ptr<Server> server) {
  return std::jthread([server = std::move(server)](const std::stop_token& stop) { server->Run(stop); });
}

}  // namespace

TestCluster::TestCluster(int servers, const std::filesystem::path& original)
    : client_{ZooKeeperPath::Parse(Services::Shared().NewZooKeeperPath())} {
  client_.credential = directory_.path() / "credential";
  server_ = {.zookeeper = client_.zookeeper, .root = root(), .memory = 8 << 20, .credential = client_.credential};
  server_.log = [](std::string_view line) { fmt::print("{}\n", line); };
  if (!original.empty()) {
    std::filesystem::copy(original, root(), std::filesystem::copy_options::recursive);
    // As the manual says to do when ZooKeeper has moved.
    std::string kept;
    std::getline(std::ifstream(original / "cluster/IDENTITY"), kept, 'z');
    std::ofstream(root() / "cluster/IDENTITY") << kept << "zookeeper " << client_.zookeeper.ToString() << '\n';
  }
  RestartMaster();
  for (int count = 0; count < servers; ++count) servers_.push_back(Launch(MakeRegionServer(server_)));
  AwaitServers();
}

TestCluster::~TestCluster() {
  for (std::jthread& server : servers_) server.request_stop();
  servers_.clear();
}

std::vector<Member> TestCluster::Servers() const {
  std::vector<Member> serving;
  for (const ServerStatus& server : GetClusterStatus(client_).servers) {
    if (server.load) serving.push_back(server.member);
  }
  return serving;
}

void TestCluster::StartServer() {
  servers_.push_back(Launch(MakeRegionServer(server_)));
  AwaitServers();
}

void TestCluster::FenceServer() const {
  const auto shared = SharedRoot::Open(root());
  std::vector<std::string> names = shared->List();
  std::erase_if(names,
                [](const std::string& name) { return !ServerOfFolder(name) || std::ranges::count(name, '-') > 1; });
  const std::string oldest = std::ranges::min(names);
  shared->TakeOver(oldest, oldest + "-fenced");
}

void TestCluster::RestartMaster() {
  master_.reset();
  master_ = Launch(MakeMaster(server_));
}

void TestCluster::Move(const std::string& table, const std::string& row, size_t server) const {
  const std::vector<Member> servers = Servers();
  MoveRegion(client_, "default", table, row, servers.at(server % servers.size()).name);
}

void TestCluster::AwaitServers() const {
  Retry(kUsualPatience, [this](Deadline) {
    if (Servers().size() < servers_.size()) throw Error(Fault::kTryAgain, "not all servers are up");
  });
}

}  // namespace cellfs
