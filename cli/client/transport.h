// One HTTP exchange on a connection of its own. It knows no routes, and does not retry. libcurl
// does the work.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cli/client/server_url.h"

namespace memreuse::client {

enum class Failure : std::uint8_t {
  kOutage,   // The service is down, busy or out of reach.
  kGarbled,  // What answered speaks no TLS or HTTP that we know: as likely a wrong address.
  kNoToken,  // It wants a token, and none was sent.
  kRefused,
};

// The service could not be reached, or refused: exit status 3.
class ServiceError : public std::runtime_error {
 public:
  ServiceError(const std::string& message, Failure failure, int http_status = 0)
      : std::runtime_error(message), failure_(failure), http_status_(http_status) {}

  Failure failure() const { return failure_; }
  int http_status() const { return http_status_; }  // 0 if no refusal came.
  // Whether a retry may succeed.
  bool transient() const { return failure_ == Failure::kOutage || failure_ == Failure::kGarbled; }

 private:
  Failure failure_;
  int http_status_;
};

struct ConnectionOptions {
  ServerUrl url;
  std::string ca_file;  // Empty: the system's authorities.
  // From CheckedProxy(). Without one, http_proxy, https_proxy, all_proxy and no_proxy decide.
  std::optional<std::string> proxy;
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

// Reads "[SCHEME://][USER:PASSWORD@]HOST[:PORT]", or "none", which gives an empty text. Throws
// InputError, which never repeats a password.
std::string CheckedProxy(const std::string& text);

// kOutage or kRefused, for an HTTP status that is no success.
Failure FailureOf(int status);

// Over TLS, the certificate must be trusted and name the host. Throws ServiceError if no whole
// answer comes, and InputError if `ca_file` cannot be read.
HttpResponse Exchange(const ConnectionOptions& connection, const HttpRequest& request);

}  // namespace memreuse::client
