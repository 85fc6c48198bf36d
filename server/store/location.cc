#include "server/store/location.h"

#include "checker/support/text.h"

namespace memreuse::store {
namespace {

// Where a URL's user or host starts, even if a slash is missing. Otherwise npos.
std::size_t EndOfScheme(std::string_view path) {
  for (const std::string_view end : {"://", "postgresql:/", "postgres:/"}) {
    if (const std::size_t at = path.find(end); at != path.npos) return at + end.size();
  }
  return path.npos;
}

std::string WithoutUserAndQuery(std::string_view url) {
  const std::size_t start = EndOfScheme(url);
  if (start == url.npos) return std::string(url);
  const std::size_t at = url.rfind('@');
  const std::size_t host = at == url.npos || at < start ? start : at + 1;
  const std::size_t query = url.find('?', start);
  return std::string(url.substr(0, start))
      .append(query < host ? "..." : url.substr(host, query - host));
}

}  // namespace

bool IsPostgresUrl(std::string_view path) {
  return path.starts_with("postgresql://") || path.starts_with("postgres://");
}

bool IsConnectionString(std::string_view path) {
  const auto has = [path](std::string_view word) { return path.find(word) != path.npos; };
  return EndOfScheme(path) != path.npos || has("password=") || has("dbname=") || has(" user=");
}

// By hand, since it must also hide the password of a URL that libpq cannot parse.
std::string DatabaseName(std::string_view path) {
  const std::string name = WithoutUserAndQuery(path);
  const std::size_t password = name.find("password");
  if (password == name.npos || !IsConnectionString(path)) return Printable(name);
  const std::size_t equals = name.find('=', password);
  return Printable(equals == name.npos ? name : name.substr(0, equals + 1) + "...");
}

}  // namespace memreuse::store
