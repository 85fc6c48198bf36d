#include "server/http/channel.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::http {
namespace {

// Left to itself, a slow reader's socket takes megabytes at a time, and other connections wait for
// milliseconds while the I/O thread fills it. Bytes in flight do not count, so no link is slowed.
constexpr int kMaxUnsentBytes = 128 << 10;

}  // namespace

struct TlsContext {
  asio::ssl::context context{asio::ssl::context::tls_server};
};

struct Channel::Tls {
  Tls(asio::ip::tcp::socket& socket, TlsContext& tls) : stream(socket, tls.context) {}
  asio::ssl::stream<asio::ip::tcp::socket&> stream;
};

std::shared_ptr<TlsContext> LoadTls(const std::string& certificate, const std::string& key) {
  auto tls = std::make_shared<TlsContext>();
  SSL_CTX_set_min_proto_version(tls->context.native_handle(), TLS1_2_VERSION);
  boost::system::error_code error;
  tls->context.use_certificate_chain_file(certificate, error);
  if (error) {
    throw InputError(Printable(certificate),
                     "cannot be read as a PEM certificate: " + error.message());
  }
  tls->context.use_private_key_file(key, asio::ssl::context::pem, error);
  if (error || SSL_CTX_check_private_key(tls->context.native_handle()) != 1) {
    throw InputError(Printable(key), "cannot be read as the certificate's PEM private key");
  }
  return tls;
}

Channel::Channel(asio::ip::tcp::socket socket, TlsContext* tls) : socket_(std::move(socket)) {
  boost::system::error_code ignored;
  socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMaxUnsentBytes,
             sizeof kMaxUnsentBytes);
  peer_ = socket_.remote_endpoint(ignored).address().to_string();
  if (tls != nullptr) tls_ = std::make_unique<Tls>(socket_, *tls);
}

Channel::~Channel() = default;

asio::awaitable<bool> Channel::Handshake(Clock::time_point deadline) {
  if (!tls_) co_return true;
  boost::system::error_code error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  deadline_ = deadline;
  co_await tls_->stream.async_handshake(asio::ssl::stream_base::server, token);
  co_return !error;
}

asio::awaitable<std::size_t> Channel::Read(asio::mutable_buffer into, Clock::time_point deadline) {
  boost::system::error_code error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  deadline_ = deadline;
  // A client that never pauses would otherwise never be found waiting past its deadline.
  expired_ = Clock::now() > deadline;
  if (expired_) co_return 0;
  if (tls_) co_return co_await tls_->stream.async_read_some(into, token);
  co_return co_await socket_.async_read_some(into, token);
}

asio::awaitable<std::size_t> Channel::Write(std::string_view bytes, Clock::time_point deadline) {
  boost::system::error_code error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  const asio::const_buffer from(bytes.data(), bytes.size());
  deadline_ = deadline;
  if (Clock::now() > deadline) co_return 0;
  if (tls_) co_return co_await tls_->stream.async_write_some(from, token);
  co_return co_await socket_.async_write_some(from, token);
}

asio::awaitable<void> Channel::Linger(Clock::time_point deadline) {
  boost::system::error_code error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  deadline_ = deadline;
  if (tls_) {
    // Sends close_notify without waiting for the client's.
    SSL_set_shutdown(tls_->stream.native_handle(), SSL_RECEIVED_SHUTDOWN);
    co_await tls_->stream.async_shutdown(token);
  }
  socket_.shutdown(asio::ip::tcp::socket::shutdown_send, error);
  std::string discarded(64 << 10, '\0');
  while (!error && Clock::now() < deadline) {
    co_await socket_.async_read_some(asio::buffer(discarded), token);
  }
}

Channel::Peer Channel::PollPeer() {
  pollfd state{.fd = socket_.native_handle(), .events = POLLRDHUP};
  if (poll(&state, 1, 0) <= 0) return Peer::kSending;
  return (state.revents & (POLLHUP | POLLERR)) != 0 ? Peer::kGone : Peer::kStoppedSending;
}

void Channel::Expire(Clock::time_point now) {
  if (deadline_ >= now) return;
  expired_ = true;
  boost::system::error_code ignored;
  socket_.cancel(ignored);
}

}  // namespace memreuse::http
