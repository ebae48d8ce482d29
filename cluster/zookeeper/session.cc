#include "cluster/zookeeper/session.h"

#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <future>
#include <memory>

#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr int kAnyVersion = -1;

// The digest scheme sends its password in the clear, so that must not give the secret away.
std::string LoginFor(const std::string& secret) {
  const std::string text = "cellfs zookeeper " + secret;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return fmt::format("cellfs:{:02x}", fmt::join(digest, ""));
}

Error Failure(int code, const std::string& servers, const std::string& path) {
  switch (code) {
    case ZNOAUTH:
    case ZAUTHFAILED:
    case ZINVALIDACL:
      return Error(Fault::kDenied, "ZooKeeper at {} denies this credential the use of {}", servers, path)
          .WithRemedy("use the cluster's own credential file, or another path");
    case ZBADARGUMENTS:
    case ZNOCHILDRENFOREPHEMERALS:
      return {Fault::kInvalid, "ZooKeeper cannot have a node {}", Quoted(path)};
    default:
      return {Fault::kDisconnected, "cannot reach ZooKeeper at {}: {}", servers, zerror(code)};
  }
}

}  // namespace

struct ZooKeeperSession::Reply {
  int code = ZOK;
  std::vector<std::string> names;
  int64_t modified_ms = 0;

  // A completion owns its promise, since the caller may have given up by then.
  static void Deliver(const void* context, Reply reply) {
    const std::unique_ptr<std::promise<Reply>> promise(static_cast<std::promise<Reply>*>(const_cast<void*>(context)));
    promise->set_value(std::move(reply));
  }
  static void OfNothing(int code, const void* context) { Deliver(context, {code}); }
  static void OfName(int code, const char* name, const void* context) {
    Deliver(context, code == ZOK ? Reply{code, {name}} : Reply{code});
  }
  static void OfNames(int code, const String_vector* names, const void* context) {
    Reply reply{code};
    if (code == ZOK) reply.names.assign(names->data, names->data + names->count);
    Deliver(context, std::move(reply));
  }
  static void OfStatus(int code, const Stat* status, const void* context) {
    Deliver(context, {.code = code, .modified_ms = code == ZOK ? status->mtime : 0});
  }
};

ZooKeeperSession::ZooKeeperSession(std::string servers, const std::string& secret, std::chrono::milliseconds timeout)
    : servers_(std::move(servers)), login_(LoginFor(secret)), timeout_(timeout) {
  static std::once_flag silenced;
  std::call_once(silenced, [] { zoo_set_debug_level(ZooLogLevel{}); });
  handle_ = zookeeper_init(servers_.c_str(), OnEvent, static_cast<int>(timeout.count()), nullptr, this, 0);
  if (!handle_) throw Error(Fault::kDisconnected, "cannot find ZooKeeper's hosts, {}", servers_);
}

ZooKeeperSession::~ZooKeeperSession() { zookeeper_close(handle_); }

bool ZooKeeperSession::IsOver() const {
  const std::lock_guard lock(mutex_);
  return expired_ || (disconnected_since_ && HasPassed(*disconnected_since_ + timeout_));
}

void ZooKeeperSession::OnEvent(zhandle_t* /*handle*/, int /*type*/, int state, const char* /*path*/, void* session) {
  auto& self = *static_cast<ZooKeeperSession*>(session);
  const std::lock_guard lock(self.mutex_);
  if (state == ZOO_CONNECTED_STATE) {
    self.disconnected_since_.reset();
  } else if (!self.disconnected_since_) {
    self.disconnected_since_ = SteadyClock::now();
  }
  self.expired_ = state == ZOO_EXPIRED_SESSION_STATE || state == ZOO_AUTH_FAILED_STATE;
  self.changed_.notify_all();
}

void ZooKeeperSession::AwaitLogin(const std::string& path, Deadline deadline) {
  std::unique_lock lock(mutex_);
  const bool connected = changed_.wait_until(lock, deadline, [this] { return expired_ || !disconnected_since_; });
  // Between two connections the library refuses a login. Once it has one, it sends it ahead of all else on each.
  if (connected && !logged_in_) {
    logged_in_ =
        zoo_add_auth(handle_, "digest", login_.data(), static_cast<int>(login_.size()), nullptr, nullptr) == ZOK;
  }
  if (!connected || !logged_in_) throw Failure(ZCONNECTIONLOSS, servers_, path);
}

template <typename Start>
ZooKeeperSession::Reply ZooKeeperSession::Call(const std::string& path, std::initializer_list<int> expected,
                                               Deadline deadline, const Start& start) {
  AwaitLogin(path, deadline);
  auto promise = std::make_unique<std::promise<Reply>>();
  std::future<Reply> future = promise->get_future();
  if (const int code = start(promise.get()); code != ZOK) throw Failure(code, servers_, path);
  std::ignore = promise.release();
  if (future.wait_until(deadline) != std::future_status::ready) throw Failure(ZOPERATIONTIMEOUT, servers_, path);
  Reply reply = future.get();
  if (reply.code != ZOK && std::ranges::count(expected, reply.code) == 0) throw Failure(reply.code, servers_, path);
  return reply;
}

std::vector<std::string> ZooKeeperSession::Children(const std::string& path, Deadline deadline) {
  const auto list = [&](auto* reply) { return zoo_aget_children(handle_, path.c_str(), 0, Reply::OfNames, reply); };
  return Call(path, {ZNONODE}, deadline, list).names;
}

void ZooKeeperSession::MakeFolder(const std::string& path, Deadline deadline) {
  if (CreateWithParents(path, deadline)) return;
  Call(path, {}, deadline, [&](auto* reply) {
    return zoo_aset_acl(handle_, path.c_str(), kAnyVersion, &ZOO_CREATOR_ALL_ACL, Reply::OfNothing, reply);
  });
}

// From the bottom up: ZooKeeper asks for the right to create a node even if that exists.
bool ZooKeeperSession::CreateWithParents(const std::string& path, Deadline deadline) {
  const auto create = [&](auto* reply) {
    return zoo_acreate(handle_, path.c_str(), "", 0, &ZOO_CREATOR_ALL_ACL, ZOO_PERSISTENT, Reply::OfName, reply);
  };
  const int code = Call(path, {ZNONODE, ZNODEEXISTS}, deadline, create).code;
  if (code != ZNONODE) return code == ZOK;
  CreateWithParents(path.substr(0, path.rfind('/')), deadline);
  return Call(path, {ZNODEEXISTS}, deadline, create).code == ZOK;
}

std::string ZooKeeperSession::CreateNumbered(const std::string& prefix, Deadline deadline) {
  const auto create = [&](auto* reply) {
    return zoo_acreate(handle_, prefix.c_str(), "", 0, &ZOO_CREATOR_ALL_ACL, ZOO_EPHEMERAL_SEQUENTIAL, Reply::OfName,
                       reply);
  };
  return Call(prefix, {}, deadline, create).names.front();
}

std::optional<Timestamp> ZooKeeperSession::Touch(const std::string& path, Deadline deadline) {
  const Reply touched = Call(path, {ZNONODE}, deadline, [&](auto* reply) {
    return zoo_aset(handle_, path.c_str(), "", 0, kAnyVersion, Reply::OfStatus, reply);
  });
  return touched.code == ZOK ? std::optional(touched.modified_ms * 1000) : std::nullopt;
}

void ZooKeeperSession::Remove(const std::string& path, Deadline deadline) {
  Call(path, {ZNONODE}, deadline,
       [&](auto* reply) { return zoo_adelete(handle_, path.c_str(), kAnyVersion, Reply::OfNothing, reply); });
}

}  // namespace cellfs
