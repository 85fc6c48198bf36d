#include "server/http/message.h"

#include <sstream>

#include "checker/support/json_writer.h"

namespace memreuse::http {

std::optional<std::string_view> Request::Header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::string_view Request::query() const {
  const std::size_t mark = target.find('?');
  return mark == std::string::npos ? "" : std::string_view(target).substr(mark + 1);
}

Response Problem(int status, std::string_view code, std::string_view detail, const Fields& more) {
  std::ostringstream out;
  JsonWriter json(out);
  json.BeginObject().Field("type", "about:blank").Field("title", StatusText(status));
  json.Field("status", status).Field("code", code).Field("detail", detail);
  for (const auto& [key, value] : more) json.Field(key, value);
  json.EndObject();
  out << '\n';

  Response response{status, "application/problem+json", std::move(out).str()};
  if (status == 408 || status == 429 || status == 503) {
    response.headers.emplace_back("Retry-After", "2");
  }
  if (status == 507) response.headers.emplace_back("Retry-After", "30");
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer realm=\"memreuse\"");
  return response;
}

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace memreuse::http
