// A client's socket, plain or TLS, with a deadline. Only this folder's sources include this, since
// Asio is slow to build.
#pragma once

// Asio 1.81 uses std::exchange without including it.
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace memreuse::http {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;

struct TlsContext;
// Throws InputError.
std::shared_ptr<TlsContext> LoadTls(const std::string& certificate, const std::string& key);

class Channel {
 public:
  Channel(asio::ip::tcp::socket socket, TlsContext* tls);
  ~Channel();

  bool secure() const { return tls_ != nullptr; }
  const std::string& peer() const { return peer_; }
  asio::any_io_executor executor() { return socket_.get_executor(); }

  // Each fails, giving false or 0, if the client has gone or the deadline passes.
  asio::awaitable<bool> Handshake(Clock::time_point deadline);
  asio::awaitable<std::size_t> Read(asio::mutable_buffer into, Clock::time_point deadline);
  asio::awaitable<std::size_t> Write(std::string_view bytes, Clock::time_point deadline);
  // Says that nothing more will be sent, and discards what still arrives: closing with unread
  // bytes would reset the connection, and the client would lose our answer.
  asio::awaitable<void> Linger(Clock::time_point deadline);

  // What the socket shows, without reading from it. A client that has closed it looks like one that
  // has only stopped sending, until something is written to it.
  enum class Peer : std::uint8_t { kSending, kStoppedSending, kGone };
  Peer PollPeer();

  // Interrupts the operation under way if its deadline is before `now`. The socket stays usable, so
  // that a 408 can follow.
  void Expire(Clock::time_point now);
  bool expired() const { return expired_; }

 private:
  struct Tls;

  asio::ip::tcp::socket socket_;
  std::unique_ptr<Tls> tls_;
  std::string peer_;
  Clock::time_point deadline_ = Clock::time_point::max();
  bool expired_ = false;
};

}  // namespace memreuse::http
