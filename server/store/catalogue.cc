#include "server/store/catalogue.h"

#include <algorithm>
#include <sstream>

namespace memreuse::store {

Catalogue::Catalogue(std::span<const std::string_view> files) {
  std::size_t entries = 0;
  for (const std::string_view file : files) {
    std::istringstream lines{std::string(file)};
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("-- name: ")) ++entries;
      if (line.empty() || line.starts_with("--")) continue;
      std::string& text = texts_.at(entries - 1);
      text.append(text.empty() ? "" : "\n").append(line);
    }
  }
  for (std::string& text : texts_) {
    for (std::size_t at = text.find('@'); at != text.npos; at = text.find('@', at)) {
      const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at + 1);
      const std::string name = text.substr(at + 1, end - at - 1);
      const auto index = std::ranges::find(kStatementNames, name) - std::begin(kStatementNames);
      text.replace(at, name.size() + 1, texts_.at(index));
    }
  }
}

}  // namespace memreuse::store
