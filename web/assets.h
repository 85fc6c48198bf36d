// The page's files, built by Vite and embedded in the program.
#pragma once

#include <optional>
#include <string_view>

namespace memreuse {

struct WebAsset {
  std::string_view media_type;
  std::string_view bytes;
};

// `path` has no leading slash: "index.html", "app.js". The names carry no hash, so a browser must
// revalidate them.
std::optional<WebAsset> FindWebAsset(std::string_view path);

// The page that the `html` report fills.
inline std::string_view OfflinePage() {
  return FindWebAsset("offline.html").value_or(WebAsset{}).bytes;
}

}  // namespace memreuse
