// Where the service is, and the request targets below it.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memreuse::client {

struct ServerUrl {
  bool tls = false;
  std::string host;       // An IPv6 address has no brackets.
  std::string authority;  // The host and any port, as typed.
  std::string prefix;     // Empty, or a path with no slash at its end.

  std::string ToString() const { return (tls ? "https://" : "http://") + authority + prefix; }
  bool IsLoopback() const;
};

// Reads "http[s]://HOST[:PORT][/PREFIX]". Throws InputError, which never repeats a password.
ServerUrl ParseServerUrl(std::string_view text);

// For one segment of a path, or a query's value.
std::string PercentEncoded(std::string_view text);

using Query = std::vector<std::pair<std::string, std::string>>;

// "?a=1&b=2", or nothing.
std::string QueryString(const Query& query);

}  // namespace memreuse::client
