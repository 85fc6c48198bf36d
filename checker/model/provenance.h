// Where a tensor or kernel comes from in the user's program, as reports carry it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "checker/model/document.h"

namespace memreuse {

struct Provenance {
  std::optional<Location> location;
  std::string scope;

  bool empty() const { return !location && scope.empty(); }
};

// "model.py:41", or the file alone if its line is unknown.
std::string LocationText(const Location& location);

// "model.py:41, in encoder/attn", with either half left out if it is unknown. `name` makes the
// user's text safe for the form that shows it.
std::string ProvenanceText(const Provenance& provenance, std::string (*name)(std::string_view));

}  // namespace memreuse
