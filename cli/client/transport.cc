#include "cli/client/transport.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <utility>

#include "checker/support/input_error.h"

namespace memreuse::client {
namespace {

constexpr std::size_t kMaxResponseBytes = std::size_t{1} << 30;
constexpr std::chrono::milliseconds kMaxConnectTime = std::chrono::seconds(15);

std::size_t AppendBody(char* bytes, std::size_t /*one*/, std::size_t count, void* target) {
  std::string& body = *static_cast<std::string*>(target);
  if (body.size() + count > kMaxResponseBytes) return 0;
  try {
    body.append(bytes, count);
  } catch (const std::bad_alloc&) {
    return 0;
  }
  return count;
}

// Aborts a transfer in which no byte has moved for `timeout`. libcurl's own low-speed limit
// averages over several seconds, and so would fire that much too late.
struct IdleTimer {
  std::chrono::milliseconds timeout;
  curl_off_t moved_bytes = 0;
  std::chrono::steady_clock::time_point last_moved = std::chrono::steady_clock::now();

  static int OnProgress(void* self, curl_off_t, curl_off_t received, curl_off_t, curl_off_t sent) {
    IdleTimer& timer = *static_cast<IdleTimer*>(self);
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(timer.moved_bytes, received + sent) != received + sent)
      timer.last_moved = now;
    return now - timer.last_moved > timer.timeout ? 1 : 0;
  }
};

InputError BadCaFile(const std::string& path) {
  return {path, "no PEM certificate could be read from this file"};
}

void SetTrust(CURL* curl, const std::string& ca_file) {
  if (ca_file.empty()) {
    // OpenSSL's variables, which libcurl leaves to its caller.
    if (const char* file = std::getenv("SSL_CERT_FILE"))
      curl_easy_setopt(curl, CURLOPT_CAINFO, file);
    if (const char* folder = std::getenv("SSL_CERT_DIR"))
      curl_easy_setopt(curl, CURLOPT_CAPATH, folder);
    return;
  }
  // libcurl reads the file only once it is connected, but a wrong name is wrong usage at any time.
  if (!std::ifstream(ca_file)) throw BadCaFile(ca_file);
  curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file.c_str());
  curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
}

std::string ResponseHeader(CURL* curl, const char* name) {
  curl_header* header = nullptr;
  return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value
                                                                                 : "";
}

// Seconds or an HTTP date.
std::optional<std::chrono::seconds> ParseRetryAfter(const std::string& text) {
  std::uint32_t seconds = 0;
  const char* const end = text.data() + text.size();
  if (const auto [stop, error] = std::from_chars(text.data(), end, seconds);
      error == std::errc() && stop == end) {
    return std::chrono::seconds(seconds);
  }
  const std::time_t date = curl_getdate(text.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return std::chrono::seconds(std::max<std::time_t>(date - std::time(nullptr), 0));
}

ServiceError TransferError(CURL* curl, CURLcode code, std::string detail) {
  // libcurl quotes a proxy address that it cannot use, with any password in it.
  if (detail.empty() || detail.find('@') != detail.npos) detail = curl_easy_strerror(code);
  long tunnel_status = 0;
  curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
  if (tunnel_status >= 300) {
    return {"the proxy refused: HTTP " + std::to_string(tunnel_status),
            FailureOf(static_cast<int>(tunnel_status))};
  }
  switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
      return {"cannot find the host: " + detail, Failure::kOutage};
    case CURLE_COULDNT_CONNECT:
      return {"cannot connect: " + detail, Failure::kOutage};
    case CURLE_COULDNT_RESOLVE_PROXY:
      return {"cannot connect: " + detail, Failure::kGarbled};
    case CURLE_PEER_FAILED_VERIFICATION:
      return {
          "its certificate is not accepted: " + detail + " (--ca-file names a private authority)",
          Failure::kRefused};
    case CURLE_SSL_CONNECT_ERROR:
      return {"the TLS handshake failed: " + detail, Failure::kGarbled};
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_URL_MALFORMAT:
      return {"cannot connect: " + detail, Failure::kRefused};
    case CURLE_SEND_ERROR:
      return {"sending failed: " + detail, Failure::kOutage};
    case CURLE_ABORTED_BY_CALLBACK:
      return {"no answer came: the connection timed out", Failure::kOutage};
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_PARTIAL_FILE:
      return {"no answer came: " + detail, Failure::kOutage};
    default:
      return {"no answer came: " + detail, Failure::kGarbled};
  }
}

}  // namespace

std::string CheckedProxy(const std::string& text) {
  if (text == "none") return "";
  const std::size_t end = text.find("://");
  const std::string scheme = end == std::string::npos ? "http" : text.substr(0, end);
  constexpr std::array kSchemes = {"http", "https", "socks4", "socks4a", "socks5", "socks5h"};
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (std::ranges::find(kSchemes, scheme) == kSchemes.end() ||
      curl_url_set(url.get(), CURLUPART_URL, text.c_str(),
                   CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME) != CURLUE_OK) {
    throw InputError("--proxy", "it must be an address such as http://HOST:PORT, or none");
  }
  return text;
}

Failure FailureOf(int status) {
  const bool passes =
      status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
  return passes ? Failure::kOutage : Failure::kRefused;
}

HttpResponse Exchange(const ConnectionOptions& connection, const HttpRequest& request) {
  HttpResponse response;
  IdleTimer timer{connection.idle_timeout};
  std::array<char, CURL_ERROR_SIZE> detail = {};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers) {
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
    if (!headers) throw std::bad_alloc();
  }
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(),
                                                                   curl_easy_cleanup);
  CURL* const curl = handle.get();
  if (curl == nullptr) throw std::bad_alloc();

  curl_easy_setopt(curl, CURLOPT_URL, (connection.url.ToString() + request.target).c_str());
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  if (request.body) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(request.body->size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body->data());
  }
  curl_easy_setopt(curl, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  if (connection.url.tls) SetTrust(curl, connection.ca_file);
  if (connection.proxy) {
    curl_easy_setopt(curl, CURLOPT_PROXY, connection.proxy->c_str());
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
  }
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS,
                   static_cast<long>(std::min(connection.idle_timeout, kMaxConnectTime).count()));
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, IdleTimer::OnProgress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &timer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, AppendBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());

  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_SSL_CACERT_BADFILE && !connection.ca_file.empty()) {
    throw BadCaFile(connection.ca_file);
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  // A proxy that refuses a large body often hangs up on it, which is a refusal and no outage.
  if (code != CURLE_OK && status < 400) throw TransferError(curl, code, detail.data());
  response.status = static_cast<int>(status);
  response.retry_after = ParseRetryAfter(ResponseHeader(curl, "Retry-After"));
  response.location = ResponseHeader(curl, "Location");
  return response;
}

}  // namespace memreuse::client
