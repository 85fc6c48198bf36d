// The service knows a source file by the name in the input, which is often a path on the machine
// that built it. The command shows the name that the user knows it by.
#pragma once

#include <functional>
#include <string>

namespace memreuse::client {

using SourceNamer = std::function<std::string(const std::string& file)>;

// The `sentence` of an arena in the service's diff, with the file that it names renamed.
template <typename Json>
std::string SentenceOf(const Json& arena, const SourceNamer& rename) {
  std::string sentence = arena.value("sentence", "");
  for (const Json& cause : arena.at("causes")) {
    if (!cause.contains("location")) continue;
    const std::string file = cause["location"].value("file", "");
    const std::size_t at = sentence.find(" " + file);
    if (at == std::string::npos || rename(file) == file) continue;
    return sentence.replace(at + 1, file.size(), rename(file));
  }
  return sentence;
}

}  // namespace memreuse::client
