// An HTTP/1.1 server that knows no routes. One thread does all the I/O and enforces the limits on
// connections, headers, bodies and time; the handler does its work elsewhere.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "server/http/message.h"

namespace memreuse::http {

struct ServerOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8080;    // 0: any free one.
  std::string tls_certificate;  // PEM files; both or neither.
  std::string tls_key;
  std::uint64_t max_connections = 1024;
  std::uint64_t max_header_bytes = 128 << 10;
  // All request bodies together, from their first byte until they are answered.
  std::uint64_t max_upload_memory = std::uint64_t{1} << 30;
  // Temporary files, for what slow clients have yet to read.
  std::uint64_t max_spool_bytes = std::uint64_t{2} << 30;
  // For a request's headers as a whole, and for each pause in a body, in either direction.
  std::chrono::milliseconds idle_timeout = std::chrono::seconds(60);
  std::chrono::milliseconds transfer_timeout = std::chrono::hours(1);  // For a whole body.
};

// A finished request, for the access log and the metrics.
struct RequestRecord {
  std::string method;
  std::string path;
  std::string_view route;
  std::string caller;
  std::string peer;
  int status = 0;  // 499 if the client left before it had an answer.
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
  double seconds = 0;
};

struct ServerLoad {
  std::uint64_t connections = 0;
  std::uint64_t upload_bytes = 0;
  std::uint64_t spool_bytes = 0;
};

class Server {
 public:
  // Listens at once. Throws InputError if it cannot, or cannot use the certificate.
  explicit Server(const ServerOptions& options);
  ~Server();

  std::uint16_t port() const;
  bool loopback() const;
  std::string url() const;  // Without a closing slash.
  ServerLoad load() const;  // From any thread.

  // Serves on this thread until SIGTERM or SIGINT, then finishes the requests in hand. A second
  // signal ends the process. No exchange may outlive the server.
  void Run(Handler handler, std::function<void(const RequestRecord&)> observer);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace memreuse::http
