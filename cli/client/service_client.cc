#include "cli/client/service_client.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::client {
namespace {

// If Retry-After asks for more than this, the client gives up.
constexpr std::chrono::seconds kMaxRetryDelay(120);

// Seconds or an HTTP date.
std::optional<std::chrono::seconds> ParseRetryAfter(const std::string& text) {
  std::uint32_t seconds = 0;
  const char* const end = text.data() + text.size();
  if (const auto [stop, error] = std::from_chars(text.data(), end, seconds);
      error == std::errc() && stop == end) {
    return std::chrono::seconds(seconds);
  }
  std::tm date{};
  if (strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
  return std::chrono::seconds(std::max<std::time_t>(timegm(&date) - std::time(nullptr), 0));
}

// Exponential back-off with jitter, so that the jobs hit by one outage do not all retry at once.
std::chrono::milliseconds BackOff(std::uint64_t attempt) {
  const int longest = 1000 << std::min<std::uint64_t>(attempt, 5);
  std::random_device random;
  return std::chrono::milliseconds(std::uniform_int_distribution(longest / 2, longest)(random));
}

bool IsTransient(int status) {
  return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
}

}  // namespace

PackedBody Pack(std::string_view bytes) {
  constexpr int kLevel = 3;
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), kLevel);
  if (ZSTD_isError(size) != 0 || size >= bytes.size()) return {.bytes = std::string(bytes)};
  return {.bytes = packed.substr(0, size), .zstd = true};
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
  return Send({.method = "GET", .target = route + QueryString(query)});
}

std::string ServiceClient::Post(const std::string& route, const Query& query,
                                const PackedBody& body) const {
  HttpRequest request{.method = "POST",
                      .target = route + QueryString(query),
                      .headers = {{"Content-Type", "application/octet-stream"}},
                      .body = body.bytes};
  if (body.zstd) request.headers.emplace_back("Content-Encoding", "zstd");
  return Send(std::move(request));
}

ServiceError ServiceClient::NotTheService() const {
  return {connection_.url.ToString() +
              ": the answer is not a memreuse service's; is the address right?",
          false};
}

std::string ServiceClient::Send(HttpRequest request) const {
  request.target = connection_.url.prefix + "/api/v1" + request.target;
  request.headers.emplace_back("User-Agent", fmt::format("memreuse/{}", Version()));
  if (!token_.empty()) request.headers.emplace_back("Authorization", "Bearer " + token_);
  for (std::uint64_t attempt = 0;; ++attempt) {
    std::string failure = connection_.url.ToString() + ": ";
    bool transient = false;
    std::chrono::milliseconds delay = BackOff(attempt);
    try {
      HttpResponse response = Exchange(connection_, request);
      if (response.status / 100 == 2) return std::move(response.body);
      failure += Refusal(response);
      transient = IsTransient(response.status);
      if (const auto asked = ParseRetryAfter(response.retry_after)) delay = *asked;
    } catch (const ServiceError& error) {
      failure += error.what();
      transient = error.transient();
    }
    if (!transient || attempt >= retries_ || delay > kMaxRetryDelay) {
      throw ServiceError(failure, transient);
    }
    wait_(failure, delay);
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
