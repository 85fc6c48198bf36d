#include "checker/reports/mindspore/kernel_range.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

StepRange ParseKernelRange(std::string_view text) {
  const auto read = [](std::string_view digits, Step& value) {
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    return digits.empty() || (error == std::errc() && stop == end && value >= 0);
  };
  StepRange range = {0, static_cast<Step>(kMaxNumber)};
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || !read(text.substr(0, colon), range.first) ||
      !read(text.substr(colon + 1), range.end) || range.end <= range.first) {
    throw InputError("",
                     fmt::format("{} is no range of kernels: write FIRST:END, such as 100:200 for "
                                 "kernels 100 to 199",
                                 Quote(text)));
  }
  return range;
}

KernelSpan ShownKernels(const Graph& graph, const ReportOptions& options) {
  const Step count = std::ssize(graph.kernels);
  if (!options.kernels) return {0, static_cast<KernelId>(count)};
  const Step first = std::max<Step>(options.kernels->first, 0);
  const Step end = std::min(options.kernels->end, count);
  if (end <= first) {
    throw InputError(
        "", fmt::format("no kernel is in the range that starts at {}: the graph has {}", first,
                        FormatCount(graph.kernels.size(), "kernel")));
  }
  return {static_cast<KernelId>(first), static_cast<KernelId>(end)};
}

}  // namespace memreuse
