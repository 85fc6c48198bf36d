// The life of one client's connection. Everything here runs on the I/O thread.
#pragma once

#include <atomic>
#include <memory>

#include "server/http/channel.h"
#include "server/http/server.h"
#include "server/http/spool.h"

namespace memreuse::http {

// What the connections of one server have in common.
struct ServerState {
  ServerOptions options;
  Handler handler;
  std::function<void(const RequestRecord&)> observer;
  std::shared_ptr<TlsContext> tls;
  std::atomic<std::uint64_t> connections = 0;
  std::atomic<std::uint64_t> upload_bytes = 0;
  SpoolSpace spool_space;
  bool stopping = false;
};

class Connection {
 public:
  // An `over_limit` connection is past `max_connections`: its one request gets a 503.
  static std::shared_ptr<Connection> Make(asio::ip::tcp::socket socket, ServerState& server,
                                          bool over_limit);
  virtual ~Connection() = default;

  virtual asio::awaitable<void> Run() = 0;
  // Enforces deadlines, looks whether a waiting client has left, and ends an idle connection of a
  // server that is stopping.
  virtual void Sweep(Clock::time_point now) = 0;
};

}  // namespace memreuse::http
