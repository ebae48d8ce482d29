#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "cluster/master/ledger.h"
#include "cluster/protocol/envelope.h"
#include "cluster/protocol/region_calls.h"
#include "store/model/interruption.h"

namespace cellfs {

// The master's side of its region servers. A thread for each brings it the latest assignment, and asks for its report.
class Fleet {
 public:
  enum class Health : uint8_t { kWell, kSilent, kGone };

  struct Standing {
    region_call::Report report;
    Health health = Health::kWell;
    bool condemned = false;  // It is being recovered.
    bool fenced = false;     // And its lease is over.
  };

  // `on_news` is told when a server has taken an assignment in, or does not answer.
  Fleet(RpcClient& rpc, const Presence& presence, std::function<void()> on_news)
      : rpc_(rpc), presence_(presence), on_news_(std::move(on_news)) {}
  ~Fleet() { Stop(); }

  void Announce(std::shared_ptr<const Assignment> assignment);
  // Waits end with kDisconnected.
  void Stop();

  [[nodiscard]] std::map<ServerId, Standing> Standings() const;
  void NoteGone(ServerId server);
  void Condemn(ServerId server);
  void NoteFenced(ServerId server);

  // Until no server can answer by an earlier version.
  void AwaitFollowed(Timestamp version);
  // Whether all servers follow the latest assignment, and all rows are with them.
  [[nodiscard]] bool IsSettled() const;
  std::shared_ptr<const Assignment> AwaitSettled();
  // Until it has left the layout.
  void AwaitGone(ServerId server);

  // The one of the layout's that is best to take more rows of the table.
  [[nodiscard]] ServerId Choose(TableId table, const Layout& layout) const;

  template <typename Call>
  typename Call::Answer Ask(const Layout& layout, ServerId server, const Call& call) {
    RpcLine line(rpc_, layout.servers.at(server).address);
    return cellfs::Ask<region_call::Any>(line, call);
  }

  // All at once. It waits for all, and throws the first failure.
  template <typename Call>
  std::vector<typename Call::Answer> AskEach(const Layout& layout, std::span<const ServerId> servers,
                                             const Call& call) {
    std::vector<std::future<typename Call::Answer>> asked;
    for (const ServerId server : servers) {
      asked.push_back(std::async(std::launch::async, [&, server] {
        const Interruption interruption([this] { return stopping_.load(); });
        return Ask(layout, server, call);
      }));
    }
    std::vector<typename Call::Answer> answers;
    answers.reserve(asked.size());
    for (auto& answer : asked) answers.push_back(answer.get());
    return answers;
  }

 private:
  struct Link {
    Standing standing;
    std::jthread thread;
  };

  void Tend(const std::stop_token& stop, ServerId server);
  void Await(std::string_view what, const std::function<bool()>& done);
  [[nodiscard]] bool IsSettledLocked() const;

  RpcClient& rpc_;
  const Presence& presence_;
  std::function<void()> on_news_;
  std::atomic<bool> stopping_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<const Assignment> assignment_;
  std::map<ServerId, Link> links_;
};

// All of the layout's servers, or those that hold rows of the table.
std::vector<ServerId> ServersOf(const Layout& layout, std::optional<TableId> table = std::nullopt);

}  // namespace cellfs
