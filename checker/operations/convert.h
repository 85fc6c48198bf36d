// The operation `convert`, and the formats in which it, `plan` and `fix` write a document.
#pragma once

#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checker/operations/load.h"
#include "checker/rules/check.h"

namespace memreuse {

// The input's document. What cannot be understood is refused now, not by whoever reads the result.
const Document& ConvertInput(const LoadedInput& input);

// What writes `document`, which must outlive it, as JSON.
std::function<void(std::ostream&)> DocumentWriter(const Document& document);

inline constexpr std::string_view kBinaryMediaType = "application/octet-stream";

struct PlannedFile {
  std::string bytes;
  std::string extension;  // With its dot.
  std::string_view media_type;
  std::vector<std::string> notes;  // Sentences for whoever takes the file.
};

// `document`, which is the input's with this or another plan, as "json", "csv", "tflite", "pte",
// "bpte", or "c": the input's C source with its array replaced. Throws InputError if the format
// cannot hold it, or if an arena that the format pads would then exceed one of `budgets`.
PlannedFile WriteAs(std::string_view format, const LoadedInput& input, const Document& document,
                    std::span<const Budget> budgets = {});

// Throws InputError, with advice, if no plan of this input can be written in that format.
void RequireWritableAs(std::string_view format, const LoadedInput& input);

// The one of those formats that the input came in; empty if it came in another.
std::string_view OwnFormat(const LoadedInput& input);

// In the input's own format where that can hold the plan. Else it is JSON, and a note says why.
PlannedFile WriteInOwnFormat(const LoadedInput& input, const Document& document,
                             std::span<const Budget> budgets = {});

}  // namespace memreuse
