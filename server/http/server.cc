#include "server/http/server.h"

#include <fmt/core.h>

#include "server/http/connection.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <cassert>
#include <csignal>
#include <set>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::http {
namespace {

// One timer for all deadlines costs less than arming one for each read.
constexpr auto kSweepInterval = std::chrono::milliseconds(100);
// How many connections past the limit get a 503. Any more are just closed.
constexpr std::size_t kMaxOverLimit = 256;

}  // namespace

class Server::Listener {
 public:
  explicit Listener(const ServerOptions& options) {
    state_.options = options;
    state_.spool_space.max_bytes = options.max_spool_bytes;
    if (!options.tls_certificate.empty()) {
      state_.tls = LoadTls(options.tls_certificate, options.tls_key);
    }
    try {
      Listen();
    } catch (const boost::system::system_error& error) {
      throw InputError("", fmt::format("cannot listen on {} port {}: {}", Quote(options.host),
                                       options.port, error.code().message()));
    }
  }

  const asio::ip::tcp::endpoint& endpoint() const { return endpoint_; }
  const ServerState& state() const { return state_; }

  void Run(Handler handler, std::function<void(const RequestRecord&)> observer) {
    state_.handler = std::move(handler);
    state_.observer = std::move(observer);
    signals_.async_wait([this](const boost::system::error_code&, int) {
      state_.stopping = true;
      acceptor_.close();
      signals_.clear();
    });
    asio::co_spawn(io_, Accept(), asio::detached);
    asio::co_spawn(io_, Sweep(), asio::detached);
    while (!io_.stopped()) {
      try {
        io_.run();
      } catch (const std::bad_alloc&) {
        // One allocation failed; the other connections go on.
      }
    }
  }

 private:
  void Listen() {
    asio::ip::tcp::resolver resolver(io_);
    const auto found = resolver.resolve(state_.options.host, std::to_string(state_.options.port),
                                        asio::ip::tcp::resolver::passive);
    endpoint_ = found.begin()->endpoint();
    // Every client tries a name's IPv4 address; not all try its IPv6 one.
    for (const auto& entry : found) {
      if (entry.endpoint().address().is_v4() && !endpoint_.address().is_v4()) {
        endpoint_ = entry.endpoint();
      }
    }
    acceptor_ = asio::ip::tcp::acceptor(io_, endpoint_);
    endpoint_ = acceptor_.local_endpoint();
  }

  asio::awaitable<void> Accept() {
    asio::steady_timer pause(io_);
    while (!state_.stopping) {
      boost::system::error_code error;
      auto token = asio::redirect_error(asio::use_awaitable, error);
      try {
        asio::ip::tcp::socket socket = co_await acceptor_.async_accept(token);
        if (!error) Admit(std::move(socket));
      } catch (const std::exception&) {
        error = asio::error::no_memory;
      }
      // A transient error, such as running out of file descriptors.
      if (error && !state_.stopping) {
        pause.expires_after(kSweepInterval);
        co_await pause.async_wait(token);
      }
    }
  }

  void Admit(asio::ip::tcp::socket socket) {
    assert(state_.connections <= connections_.size());
    const bool over_limit = state_.connections >= state_.options.max_connections;
    if (over_limit && connections_.size() - state_.connections >= kMaxOverLimit) return;
    const auto connection = Connection::Make(std::move(socket), state_, over_limit);
    connections_.insert(connection);
    if (!over_limit) ++state_.connections;
    asio::co_spawn(io_, connection->Run(),
                   [this, connection, over_limit](const std::exception_ptr&) {
                     connections_.erase(connection);
                     if (!over_limit) --state_.connections;
                   });
  }

  asio::awaitable<void> Sweep() {
    asio::steady_timer timer(io_);
    while (!state_.stopping || !connections_.empty()) {
      timer.expires_after(kSweepInterval);
      co_await timer.async_wait(asio::use_awaitable);
      const Clock::time_point now = Clock::now();
      for (const std::shared_ptr<Connection>& connection : connections_) connection->Sweep(now);
    }
  }

  ServerState state_;
  asio::io_context io_{1};
  // Set up before the address is announced, so that an early signal is a clean stop too.
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  asio::ip::tcp::acceptor acceptor_{io_};
  asio::ip::tcp::endpoint endpoint_;
  std::set<std::shared_ptr<Connection>> connections_;
};

Server::Server(const ServerOptions& options) : listener_(std::make_unique<Listener>(options)) {}
Server::~Server() = default;

std::uint16_t Server::port() const { return listener_->endpoint().port(); }
bool Server::loopback() const { return listener_->endpoint().address().is_loopback(); }

std::string Server::url() const {
  const asio::ip::address address = listener_->endpoint().address();
  const std::string host = address.is_v6() ? "[" + address.to_string() + "]" : address.to_string();
  return fmt::format("{}://{}:{}", listener_->state().tls ? "https" : "http", host, port());
}

ServerLoad Server::load() const {
  const ServerState& state = listener_->state();
  return {state.connections, state.upload_bytes, state.spool_space.used_bytes};
}

void Server::Run(Handler handler, std::function<void(const RequestRecord&)> observer) {
  listener_->Run(std::move(handler), std::move(observer));
}

}  // namespace memreuse::http
