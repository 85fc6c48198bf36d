// Sentences for the user about regressions and comparisons.
#pragma once

#include <optional>
#include <string>

#include "server/history/judgement.h"

namespace memreuse::history {

std::string Describe(const Regression& regression);

// Which baseline was chosen and why, the settings that did nothing for the run, as a misspelt one
// would, and why the gate fails if the run's own regressions do not say.
std::string Explain(const Judgement& judgement);

// For a run that shows no amount, or none in this arena.
std::string WhyNotAcceptable(const Judgement& judgement, const std::optional<std::string>& arena);

}  // namespace memreuse::history
