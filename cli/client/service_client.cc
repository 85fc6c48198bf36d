#include "cli/client/service_client.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "checker/support/compression.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::client {
namespace {

// If Retry-After asks for more than this, the client gives up.
constexpr std::chrono::seconds kMaxRetryDelay(120);

// Exponential back-off with jitter, so that the jobs hit by one outage do not all retry at once.
std::chrono::milliseconds BackOff(std::uint64_t attempt) {
  const int longest = 1000 << std::min<std::uint64_t>(attempt, 5);
  std::random_device random;
  return std::chrono::milliseconds(std::uniform_int_distribution(longest / 2, longest)(random));
}

// The same for each attempt at one request, so that the service knows a retry from a new upload.
std::string IdempotencyHeader() {
  std::random_device random;
  return fmt::format("Idempotency-Key: \"{:08x}{:08x}{:08x}{:08x}\"", random(), random(), random(),
                     random());
}

}  // namespace

PackedBody Pack(std::string_view bytes) {
  constexpr int kLevel = 3;
  std::string packed = CompressZstdFrame(bytes, kLevel);
  if (packed.size() >= bytes.size()) return {.bytes = std::string(bytes)};
  return {.bytes = std::move(packed), .zstd = true};
}

std::string ProjectRoute(const std::string& project) {
  return "/projects/" + PercentEncoded(project);
}

ServiceClient::ServiceClient(ConnectionOptions connection, std::string_view token,
                             std::uint64_t retries, RetryWait wait)
    : connection_(std::move(connection)), retries_(retries), wait_(std::move(wait)) {
  constexpr std::string_view kSpace = " \t\r\n";
  token.remove_prefix(std::min(token.find_first_not_of(kSpace), token.size()));
  token_ = token.substr(0, token.find_last_not_of(kSpace) + 1);
  if (token_.size() > 4096 ||
      std::ranges::any_of(token_, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    throw InputError("MEMREUSE_TOKEN", "it must hold one token, as `memreuse token create` prints");
  }
}

std::string ServiceClient::Get(const std::string& route, const Query& query) const {
  return Send({.target = route + QueryString(query)});
}

std::optional<std::string> ServiceClient::Find(const std::string& route, const Query& query) const {
  try {
    return Get(route, query);
  } catch (const ServiceError& error) {
    if (error.http_status() != 404) throw;
    return std::nullopt;
  }
}

std::string ServiceClient::Post(const std::string& route, const Query& query,
                                const PackedBody& body) const {
  HttpRequest request{.target = route + QueryString(query),
                      .headers = {"Content-Type: application/octet-stream", IdempotencyHeader()},
                      .body = body.bytes};
  if (body.zstd) request.headers.emplace_back("Content-Encoding: zstd");
  return Send(std::move(request));
}

ServiceError ServiceClient::NotTheService() const {
  return {connection_.url.ToString() +
              ": the answer is not a memreuse service's; is the address right?",
          Failure::kRefused};
}

std::string ServiceClient::Send(HttpRequest request) const {
  request.target = "/api/v1" + request.target;
  request.headers.emplace_back(fmt::format("User-Agent: memreuse/{}", Version()));
  if (!token_.empty()) request.headers.emplace_back("Authorization: Bearer " + token_);
  for (std::uint64_t attempt = 0;; ++attempt) {
    std::string message = connection_.url.ToString() + ": ";
    Failure failure = Failure::kRefused;
    int status = 0;
    std::chrono::milliseconds delay = BackOff(attempt);
    try {
      HttpResponse response = Exchange(connection_, request);
      if (response.status / 100 == 2) return std::move(response.body);
      status = response.status;
      message += Refusal(response);
      const bool lacks_token = response.status == 401 && token_.empty();
      failure = lacks_token ? Failure::kNoToken : FailureOf(response.status);
      if (response.retry_after) delay = *response.retry_after;
    } catch (const ServiceError& error) {
      message += error.what();
      failure = error.failure();
    }
    if (!ServiceError(message, failure).transient() || attempt >= retries_ ||
        delay > kMaxRetryDelay) {
      throw ServiceError(message, failure, status);
    }
    wait_(message, delay);
  }
}

std::string ServiceClient::Refusal(const HttpResponse& response) const {
  std::string text = fmt::format("HTTP {}", response.status);
  const nlohmann::json problem = nlohmann::json::parse(response.body, nullptr, false);
  if (problem.contains("detail") && problem["detail"].is_string()) {
    text += ": " + Printable(problem["detail"].get<std::string>().substr(0, 2000));
  } else if (response.status / 100 == 3) {
    const std::string place = response.location.substr(0, response.location.find("/api/v1/"));
    text += ": it redirects to " + Quote(place) + "; give --server the final address";
  }
  if (response.status == 401 && token_.empty()) text += " (MEMREUSE_TOKEN is not set)";
  return text;
}

}  // namespace memreuse::client
