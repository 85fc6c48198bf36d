// Calls to the service's API, with the token, retries and errors that a person can act on.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cli/client/server_url.h"
#include "cli/client/transport.h"

namespace memreuse::client {

// A request's body, compressed if that made it smaller.
struct PackedBody {
  std::string bytes;
  bool zstd = false;
};

PackedBody Pack(std::string_view bytes);

// "/projects/NAME"
std::string ProjectRoute(const std::string& project);

// Called before each retry. It reports the failure and waits for `delay`.
using RetryWait = std::function<void(const std::string& failure, std::chrono::milliseconds delay)>;

class ServiceClient {
 public:
  // Space around `token` is dropped. Throws InputError if the rest cannot be a token.
  ServiceClient(ConnectionOptions connection, std::string_view token, std::uint64_t retries,
                RetryWait wait);

  // `route` is what follows /api/v1, already encoded. Each returns the body of a 2xx answer.
  // Lost connections, 408, 429 and 5xx are tried again, after what Retry-After asks or else after
  // about 1, 2, 4... seconds; a repeated upload stores nothing twice. A redirect is not followed,
  // so that the token goes nowhere else. Throws ServiceError.
  std::string Get(const std::string& route, const Query& query) const;
  std::string Post(const std::string& route, const Query& query, const PackedBody& body) const;
  // Get(), but none for a 404.
  std::optional<std::string> Find(const std::string& route, const Query& query) const;

  // The error for a 2xx answer which is not what the API describes.
  ServiceError NotTheService() const;

 private:
  std::string Send(HttpRequest request) const;
  std::string Refusal(const HttpResponse& response) const;

  ConnectionOptions connection_;
  std::string token_;
  std::uint64_t retries_;
  RetryWait wait_;
};

}  // namespace memreuse::client
