#include "cluster/rpc/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <csignal>

#include "store/model/error.h"

namespace cellfs {
namespace {

// Builds that speak differently cannot connect.
constexpr std::string_view kProtocol = "cellfs rpc 1";
constexpr size_t kSizeField = sizeof(uint32_t);
constexpr size_t kUsualMessage = 2 << 20;

unsigned CopyKey(SSL* connection, unsigned char* key, unsigned room) {
  const auto& ours = *static_cast<const std::string*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection)));
  return ours.copy(reinterpret_cast<char*>(key), room);
}

// Calls `stalled` whenever a second has passed since it was first asked.
class StallWatch {
 public:
  explicit StallWatch(const Channel::Stalled& stalled) : stalled_(stalled) {}

  void NoteProgress() { due_ = {}; }
  void NoteNone() {
    if (!HasPassed(due_)) return;
    if (due_ != Deadline()) stalled_();
    due_ = Within(std::chrono::seconds(1));
  }

 private:
  const Channel::Stalled& stalled_;
  Deadline due_;
};

// One large message must not leave every idle connection large.
void Reset(Encoder& buffer) {
  if (buffer.size() > kUsualMessage) buffer = {};
  buffer.Clear();
}

}  // namespace

void FreeTls::operator()(SSL* connection) const { SSL_free(connection); }
void FreeTls::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }

Tls::Tls(const Credential& credential) : key_(credential.KeyFor(kProtocol)), context_(SSL_CTX_new(TLS_method())) {
  SSL_CTX* context = context_.get();
  if (!context || SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1 ||
      SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") != 1) {
    throw Error(Fault::kNotSupported, "OpenSSL lacks TLS 1.3");
  }
  // OpenSSL writes to sockets with write().
  std::signal(SIGPIPE, SIG_IGN);
  SSL_CTX_set_app_data(context, &key_);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_read_buffer_len(context, 64 << 10);
  SSL_CTX_set_psk_client_callback(context, [](SSL* connection, const char*, char* identity, unsigned identity_room,
                                              unsigned char* key, unsigned room) {
    identity[kProtocol.copy(identity, identity_room)] = '\0';
    return CopyKey(connection, key, room);
  });
  SSL_CTX_set_psk_server_callback(context, [](SSL* connection, const char*, unsigned char* key, unsigned room) {
    return CopyKey(connection, key, room);
  });
}

Channel::Channel(Socket socket, const Tls& tls, Side side)
    : socket_(std::move(socket)), tls_(SSL_new(tls.context_.get())) {
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.descriptor()) != 1) throw std::bad_alloc();
  if (side == Side::kCaller) {
    // No authority is trusted, so a server that offers a certificate in place of the key fails.
    SSL_set_verify(tls_.get(), SSL_VERIFY_PEER, nullptr);
    SSL_set_connect_state(tls_.get());
  } else {
    SSL_set_accept_state(tls_.get());
  }
}

void Channel::Handshake(Deadline deadline) {
  for (int result = 0; (result = SSL_do_handshake(tls_.get())) != 1;) {
    if (ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL && ERR_GET_REASON(ERR_peek_error()) >= SSL_AD_REASON_OFFSET) {
      ERR_clear_error();
      throw Error(Fault::kDenied, "{} has another credential, or another version of cellfs", socket_.peer().ToString())
          .WithRemedy("copy the cluster's credential to ~/.config/cellfs/credential, or to $CELLFS_CREDENTIAL");
    }
    Examine(result, deadline);
  }
}

Encoder& Channel::Begin() {
  Reset(out_);
  out_.Extend(kSizeField);
  return out_;
}

void Channel::Send(const Stalled& stalled) {
  if (out_.size() > kLargestMessage) {
    throw Error(Fault::kTooLarge, "a request or its answer is at most {} MiB", kLargestMessage >> 20);
  }
  const auto size = static_cast<uint32_t>(out_.size() - kSizeField);
  std::memcpy(out_.data(), &size, kSizeField);
  StallWatch watch(stalled);
  for (std::string_view rest = out_.view(); !rest.empty();) {
    if (const int count = SSL_write(tls_.get(), rest.data(), static_cast<int>(rest.size())); count > 0) {
      rest.remove_prefix(count);
      watch.NoteProgress();
    } else {
      Examine(count, Deadline::max());
      watch.NoteNone();
    }
  }
}

std::string_view Channel::Receive(const Stalled& stalled) { return ReceiveMessage(false, stalled); }
std::string_view Channel::Listen(const Stalled& stalled) { return ReceiveMessage(true, stalled); }

std::string_view Channel::ReceiveMessage(bool idle, const Stalled& stalled) {
  Reset(in_);
  std::array<char, kSizeField> field{};
  if (SSL_has_pending(tls_.get()) == 0) socket_.ExpectInput();
  Read(field, idle, stalled);
  const size_t size = LoadFixed<uint32_t>(field.data());
  if (size > kLargestMessage) {
    throw Error(Fault::kDisconnected, "{} sent a message of {} bytes", socket_.peer().ToString(), size);
  }
  // Memory follows what has come, not what was announced.
  while (in_.size() < size) {
    const size_t piece = std::min(size - in_.size(), kUsualMessage);
    Read({in_.Extend(piece), piece}, false, stalled);
  }
  return in_.view();
}

void Channel::Read(std::span<char> out, bool idle, const Stalled& stalled) {
  StallWatch watch(stalled);
  while (!out.empty()) {
    if (const int count = SSL_read(tls_.get(), out.data(), static_cast<int>(out.size())); count > 0) {
      out = out.subspan(count);
      watch.NoteProgress();
    } else {
      Examine(count, Deadline::max());
      if (idle) {
        socket_.AwaitInput();
      } else {
        watch.NoteNone();
      }
    }
  }
}

void Channel::Examine(int result, Deadline deadline) const {
  const int cause = errno;
  const int fault = SSL_get_error(tls_.get(), result);
  ERR_clear_error();
  if (fault == SSL_ERROR_WANT_READ || fault == SSL_ERROR_WANT_WRITE) {
    socket_.KeepWaiting(EAGAIN, deadline);
    return;
  }
  const int lasting = fault == SSL_ERROR_SYSCALL && cause != EAGAIN && cause != EINTR ? cause : 0;
  socket_.KeepWaiting(fault == SSL_ERROR_SSL ? EPROTO : lasting, deadline);
}

}  // namespace cellfs
