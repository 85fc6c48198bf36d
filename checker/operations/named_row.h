// Looks up what a user named in one of the tables of planners and formats.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string_view>
#include <vector>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

// `noun` is what a row is. Throws InputError, which suggests a name, if there is no such row.
template <typename Row>
const Row& NamedRow(std::span<const Row> table, std::string_view noun, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Row& row : table) {
    if (row.name == name) return row;
    names.push_back(row.name);
  }
  throw InputError("", fmt::format("there is no {} {}; the nearest is {}", noun, Quote(name),
                                   Quote(Nearest(name, names))));
}

}  // namespace memreuse
