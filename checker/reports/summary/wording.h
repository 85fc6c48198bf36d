// The words that the text and the Markdown of a summary share. Double quotes mark users' names.
#pragma once

#include <string>
#include <vector>

#include "checker/reports/summary/summary.h"

namespace memreuse::summary {

// "Fail" or "Pass". It is "Pass, not gated" if a gate might have failed what passed.
std::string Verdict(const Summary& summary);

// "1 regressed, 199 unchanged (2 unverified)"
std::string Tally(const Summary& summary);

// For the table: the broken rules, or the arena that changed most, or else the first remark.
std::string Gist(const Row& row);

struct Detail {
  std::string text;
  bool nested = false;    // It explains the last one that is not.
  bool verbatim = false;  // All of it may be the user's, and nothing is marked.
};

// What the table has no room for. It may be nothing.
std::vector<Detail> Details(const Row& row);

// The sentences under the table.
std::vector<std::string> Notes(const Summary& summary);

}  // namespace memreuse::summary
