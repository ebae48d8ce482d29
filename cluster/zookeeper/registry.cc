#include "cluster/zookeeper/registry.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <map>
#include <mutex>
#include <set>

#include "cluster/zookeeper/session.h"
#include "store/model/error.h"

// A member is one empty node, so that a single call lists them all:
//
//   PATH/masters/NAME,ADDRESS,METRICS,CLUSTER,NUMBER
//   PATH/servers/NAME,ADDRESS,METRICS,CLUSTER,NUMBER

namespace cellfs {
namespace {

constexpr std::chrono::seconds kLongestCall{1};

std::vector<std::string> Split(std::string_view text, const char* separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, boost::is_any_of(separator));
}

std::string ServerList(const std::vector<Address>& servers) {
  std::vector<std::string> texts(servers.size());
  std::ranges::transform(servers, texts.begin(), &Address::ToString);
  return fmt::to_string(fmt::join(texts, ","));
}

class ZooKeeperRegistry final : public Registry {
 public:
  ZooKeeperRegistry(ZooKeeperPath where, std::string secret, std::chrono::milliseconds timeout)
      : where_(std::move(where)), secret_(std::move(secret)), timeout_(timeout) {}

  std::vector<Member> Members(Role role) override {
    std::map<std::string, Member> by_number;
    for (const std::string& node : Session()->Children(Folder(role), Within(kLongestCall))) {
      if (auto member = Member::OfNode(node)) by_number.emplace(node.substr(node.rfind(',')), std::move(*member));
    }
    // A server that has begun a new session has two nodes for a moment.
    std::set<std::string> seen;
    std::vector<Member> members;
    for (auto& [number, member] : by_number) {
      if (seen.insert(member.name).second) members.push_back(std::move(member));
    }
    return members;
  }

  Timestamp Attend(Role role, const Member& self) override {
    const Deadline deadline = Within(kLongestCall);
    const std::lock_guard lock(presence_mutex_);
    const auto session = Session();
    const std::string prefix = Folder(role) + "/" + self.Label();
    std::optional<Timestamp> time;
    if (node_.starts_with(prefix) && node_session_.lock() == session) time = session->Touch(node_, deadline);
    if (!time) {
      node_.clear();
      names_to_tidy_.emplace(role, self.name);
      session->MakeFolder(Folder(role), deadline);
      node_ = session->CreateNumbered(prefix, deadline);
      node_session_ = session;
      time = session->Touch(node_, deadline);
    }
    if (!time) throw Error(Fault::kDisconnected, "{} was taken off ZooKeeper's list as it joined", self.name);
    if (listed_ && *listed_ != Name{role, self.name}) names_to_tidy_.insert(*listed_);
    listed_ = {role, self.name};
    Tidy(*session, deadline);
    return *time;
  }

  void Leave() override {
    const Deadline deadline = Within(kLongestCall);
    const std::lock_guard lock(presence_mutex_);
    if (listed_) names_to_tidy_.insert(*std::exchange(listed_, std::nullopt));
    node_.clear();
    Tidy(*Session(), deadline);
  }

  void Evict(Role role, const std::string& name) override {
    RemoveNodes(*Session(), {role, name}, "", Within(kLongestCall));
  }

 private:
  using Name = std::pair<Role, std::string>;

  [[nodiscard]] std::string Folder(Role role) const {
    return where_.path + (role == Role::kMaster ? "/masters" : "/servers");
  }

  std::shared_ptr<ZooKeeperSession> Session() {
    std::shared_ptr<ZooKeeperSession> closing;
    const std::lock_guard lock(session_mutex_);
    if (!session_ || session_->IsOver()) {
      closing = std::exchange(session_, nullptr);
      session_ = std::make_shared<ZooKeeperSession>(ServerList(where_.servers), secret_, timeout_);
    }
    return session_;
  }

  // Removes what earlier names and sessions have left, and calls whose answer was lost.
  void Tidy(ZooKeeperSession& session, Deadline deadline) {
    while (!names_to_tidy_.empty()) {
      RemoveNodes(session, *names_to_tidy_.begin(), node_, deadline);
      names_to_tidy_.erase(names_to_tidy_.begin());
    }
  }

  void RemoveNodes(ZooKeeperSession& session, const Name& name, const std::string& spared, Deadline deadline) const {
    const std::string folder = Folder(name.first);
    for (const std::string& node : session.Children(folder, deadline)) {
      const std::string path = fmt::format("{}/{}", folder, node);
      if (node.starts_with(name.second + ",") && path != spared) session.Remove(path, deadline);
    }
  }

  const ZooKeeperPath where_;
  const std::string secret_;
  const std::chrono::milliseconds timeout_;

  std::mutex session_mutex_;
  std::shared_ptr<ZooKeeperSession> session_;

  std::mutex presence_mutex_;
  std::optional<Name> listed_;
  std::string node_;
  std::weak_ptr<ZooKeeperSession> node_session_;
  std::set<Name> names_to_tidy_;
};

bool IsNodeName(const std::string& name) {
  return !name.empty() && name != "." && name != ".." &&
         std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter <= '~'; });
}

}  // namespace

std::string Member::Label() const {
  const auto text = [](const Address& it) { return it.host.empty() ? "" : it.ToString(); };
  return fmt::format("{},{},{},{},", name, text(address), text(metrics), cluster);
}

std::optional<Member> Member::OfNode(const std::string& node) {
  const std::vector<std::string> fields = Split(node, ",");
  if (fields.size() != 5) return std::nullopt;
  const auto parse = [](const std::string& text) { return text.empty() ? Address{} : Address::Parse(text); };
  try {
    return Member{fields[0], parse(fields[1]), parse(fields[2]), fields[3]};
  } catch (const Error&) {
    return std::nullopt;
  }
}

ZooKeeperPath ZooKeeperPath::Parse(std::string_view text) {
  constexpr uint16_t kUsualPort = 2181;
  const size_t slash = text.find('/');
  std::string_view path = slash == std::string_view::npos ? "" : text.substr(slash);
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path.empty() || !std::ranges::all_of(Split(path.substr(1), "/"), IsNodeName)) {
    throw Error(Fault::kInvalid, "{} is not a place in ZooKeeper", Quoted(text))
        .WithRemedy("write HOST:PORT[,HOST:PORT...]/PATH, such as localhost:2181/cellfs");
  }
  return {Address::ParseList(text.substr(0, slash), kUsualPort), std::string(path)};
}

std::string ZooKeeperPath::ToString() const { return ServerList(servers) + path; }

std::unique_ptr<Registry> Registry::Open(const ZooKeeperPath& where, const std::string& secret,
                                         std::chrono::milliseconds session_timeout) {
  return std::make_unique<ZooKeeperRegistry>(where, secret, session_timeout);
}

}  // namespace cellfs
