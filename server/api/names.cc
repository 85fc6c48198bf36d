#include "server/api/names.h"

#include <fmt/core.h>

#include <cctype>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::api {
namespace {

constexpr std::size_t kMaxProjectBytes = 200;

// The length of the longest start of `text` that is a name.
std::size_t NameLength(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && std::iscntrl(static_cast<unsigned char>(text[length])) == 0) {
    const std::size_t step = Utf8Length(text.substr(length));
    if (step == 0 || length + step > kMaxNameBytes) break;
    length += step;
  }
  return length;
}

}  // namespace

void CheckName(const std::string& what, std::string_view name) {
  if (name.empty()) throw InputError(what, "is empty");
  if (name.size() > kMaxNameBytes) {
    throw InputError(what, fmt::format("is longer than {} bytes", kMaxNameBytes));
  }
  if (NameLength(name) < name.size()) {
    throw InputError(what, Quote(name) + " has a control character, or is not UTF-8");
  }
}

void CheckProjectName(std::string_view name) {
  CheckName("project", name);
  if (name.size() > kMaxProjectBytes) {
    throw InputError("project", fmt::format("is longer than {} bytes", kMaxProjectBytes));
  }
  // A star stands for all projects, and clients take dots out of a path.
  if (name == "*" || name == "." || name == "..") {
    throw InputError("project", Quote(name) + " cannot be a project's name");
  }
}

std::string AsName(std::string_view text) {
  if (NameLength(text) == text.size()) return std::string(text);
  const std::string printable = Printable(text);
  return printable.substr(0, NameLength(printable));
}

}  // namespace memreuse::api
