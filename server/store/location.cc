#include "server/store/location.h"

#include "checker/support/text.h"

namespace memreuse::store {

bool IsPostgresUrl(std::string_view path) {
  return path.starts_with("postgresql://") || path.starts_with("postgres://");
}

// By hand, since it must also hide the password of a URL that libpq cannot parse.
std::string DatabaseName(std::string_view path) {
  const std::size_t scheme = path.find("://");
  if (scheme == path.npos) return Printable(path);
  const std::size_t at = path.rfind('@');
  const std::size_t host = at == path.npos || at < scheme ? scheme + 3 : at + 1;
  const std::size_t query = path.find('?', scheme);
  const std::string_view shown = query < host ? "..." : path.substr(host, query - host);
  return Printable(std::string(path.substr(0, scheme + 3)).append(shown));
}

}  // namespace memreuse::store
