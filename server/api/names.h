// What a project, series, branch or commit may be called: any UTF-8 text without control
// characters, within a length. Each check throws InputError, with `what` as the place.
#pragma once

#include <string>
#include <string_view>

namespace memreuse::api {

inline constexpr std::size_t kMaxNameBytes = 500;

void CheckName(const std::string& what, std::string_view name);
void CheckProjectName(std::string_view name);

// Any text as a name: escaped and cut short where it has to be.
std::string AsName(std::string_view text);

}  // namespace memreuse::api
