// Reads and checks a file as `memreuse check` does, and boils the result down to a string.
#pragma once

#include <string>

#include "checker/formats/input.h"
#include "checker/model/report.h"

namespace memreuse {

// Also expects the same counts from the file converted to a native document.
Report CheckFile(const std::string& file, const ReadOptions& options = {});

// "pass", or each error as "overlap(a, b)" with the tensors sorted; then " +2 unverified" if any
// are. For a refusal, "refused: " and the message.
std::string VerdictOf(const std::string& file, const ReadOptions& options = {});

}  // namespace memreuse
