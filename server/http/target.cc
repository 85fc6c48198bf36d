#include "server/http/target.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

namespace memreuse::http {
namespace {

// Not Boost.URL, which refuses a % that starts no escape, as in the branch "50%-smaller".
std::string PercentDecoded(std::string_view text, bool plus_is_space) {
  std::string encoded(text);
  if (plus_is_space) std::ranges::replace(encoded, '+', ' ');
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded(
      curl_easy_unescape(nullptr, encoded.c_str(), static_cast<int>(encoded.size()), &size),
      curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<std::size_t>(size)};
}

}  // namespace

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = text.find(separator); end != text.npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

void ResolveAbsoluteForm(Request& request) {
  std::string& target = request.target;
  const std::string scheme = LowerCase(target.substr(0, target.find('/') + 2));
  if (scheme != "http://" && scheme != "https://") return;
  const std::size_t end = std::min(target.find_first_of("/?", scheme.size()), target.size());
  const std::string host = target.substr(scheme.size(), end - scheme.size());
  if (host.empty() || host.find('@') != host.npos) return;
  std::erase_if(request.headers, [](const auto& header) { return header.first == "host"; });
  request.headers.emplace_back("host", host);
  target.erase(0, end);
  if (!target.starts_with('/')) target.insert(target.begin(), '/');
}

std::vector<std::string> PathSegments(std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  std::vector<std::string> segments;
  for (const std::string_view piece : Split(path, '/')) {
    segments.push_back(PercentDecoded(piece, /*plus_is_space=*/false));
  }
  return segments;
}

std::string EscapeSegment(std::string_view text) {
  const std::string plain(text);
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, plain.c_str(), static_cast<int>(plain.size())), curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

Fields QueryFields(std::string_view query) {
  Fields fields;
  for (const std::string_view piece : Split(query, '&')) {
    if (piece.empty()) continue;
    const std::size_t equals = piece.find('=');
    // A bare name is a switch that is on.
    const std::string_view value = equals == piece.npos ? "true" : piece.substr(equals + 1);
    fields.emplace_back(PercentDecoded(piece.substr(0, equals), /*plus_is_space=*/true),
                        PercentDecoded(value, /*plus_is_space=*/true));
  }
  return fields;
}

}  // namespace memreuse::http
