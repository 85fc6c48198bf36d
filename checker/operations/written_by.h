// For callers that want a report as a string.
#pragma once

#include <sstream>
#include <string>
#include <utility>

namespace memreuse {

// What write(arguments..., out) writes. A stream swallows the exception when memory runs out, which
// would cut the output short unnoticed.
template <typename Write, typename... Arguments>
std::string WrittenBy(const Write& write, const Arguments&... arguments) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);
  write(arguments..., out);
  return std::move(out).str();
}

}  // namespace memreuse
