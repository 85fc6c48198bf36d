#include "cli/client/server_url.h"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <charconv>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::client {

namespace {

// Boost 1.81's own port_number() wraps round.
bool IsPort(std::string_view digits) {
  std::uint16_t port = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), port);
  return port != 0;
}

}  // namespace

bool ServerUrl::IsLoopback() const {
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

ServerUrl ParseServerUrl(std::string_view text) {
  namespace urls = boost::urls;
  if (text.find('@') != std::string_view::npos) {
    throw InputError("--server", "the address may not hold a user or password; set MEMREUSE_TOKEN");
  }
  const auto parsed = urls::parse_uri(text);
  const bool web = parsed && (parsed->scheme_id() == urls::scheme::http ||
                              parsed->scheme_id() == urls::scheme::https);
  if (!web || parsed->encoded_host().empty() || parsed->has_query() || parsed->has_fragment() ||
      (parsed->has_port() && !IsPort(parsed->port()))) {
    throw InputError("--server",
                     Quote(text) + " is not an address such as https://HOST[:PORT][/PATH]");
  }
  ServerUrl url{.tls = parsed->scheme_id() == urls::scheme::https,
                .host = parsed->host_address(),
                .authority = std::string(parsed->encoded_host_and_port()),
                .prefix = std::string(parsed->encoded_path())};
  while (url.prefix.ends_with('/')) url.prefix.pop_back();
  constexpr std::string_view kApi = "/api/v1";
  if (url.prefix.ends_with(kApi)) url.prefix.resize(url.prefix.size() - kApi.size());
  return url;
}

std::string PercentEncoded(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string QueryString(const Query& query) {
  std::string text;
  for (const auto& [key, value] : query) {
    text.append(text.empty() ? "?" : "&").append(key).append("=").append(PercentEncoded(value));
  }
  return text;
}

}  // namespace memreuse::client
