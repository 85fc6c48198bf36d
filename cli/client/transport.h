// One HTTP exchange on a connection of its own. It knows no routes, and does not retry.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/client/server_url.h"

namespace memreuse::client {

// The service could not be reached, or refused: exit status 3.
class ServiceError : public std::runtime_error {
 public:
  ServiceError(const std::string& message, bool transient)
      : std::runtime_error(message), transient_(transient) {}

  // Whether the fault may pass by itself, so that another try makes sense.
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
  std::string method;
  std::string target;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string_view body;
};

struct HttpResponse {
  int status = 0;
  std::string retry_after;
  std::string location;
  std::string body;
};

// Over TLS, the certificate must be trusted and name the host. Throws ServiceError if no whole
// answer comes, and InputError if `ca_file` cannot be read.
HttpResponse Exchange(const ConnectionOptions& connection, const HttpRequest& request);

}  // namespace memreuse::client
