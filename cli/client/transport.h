// One HTTP exchange on a connection of its own. It knows no routes, and does not retry. libcurl
// does the work, and takes its proxy from http_proxy, https_proxy, all_proxy and no_proxy.
#pragma once

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cli/client/server_url.h"

namespace memreuse::client {

// The service could not be reached, or refused: exit status 3.
class ServiceError : public std::runtime_error {
 public:
  ServiceError(const std::string& message, bool transient)
      : std::runtime_error(message), transient_(transient) {}

  // Whether a retry may succeed.
  bool transient() const { return transient_; }

 private:
  bool transient_;
};

struct ConnectionOptions {
  ServerUrl url;
  std::string ca_file;  // Empty: the system's authorities.
  // The longest silence, not a deadline: a slow but steady upload may take any time.
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(2);
};

struct HttpRequest {
  std::string target;                    // The path and query below the server's address.
  std::vector<std::string> headers;      // Each "Name: value".
  std::optional<std::string_view> body;  // With one it is a POST, otherwise a GET.
};

struct HttpResponse {
  int status = 0;
  std::optional<std::chrono::seconds> retry_after;
  std::string location;
  std::string body;
};

// Whether a retry may succeed after this HTTP status.
bool IsTransient(int status);

// Over TLS, the certificate must be trusted and name the host. Throws ServiceError if no whole
// answer comes, and InputError if `ca_file` cannot be read.
HttpResponse Exchange(const ConnectionOptions& connection, const HttpRequest& request);

}  // namespace memreuse::client
