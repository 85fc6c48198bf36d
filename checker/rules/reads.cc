// Reads of what has not been produced.
#include <fmt/core.h>

#include "checker/rules/families.h"

namespace memreuse {
namespace {

Finding ExplainUndefinedRead(const CheckContext& context, const UndefinedRead& read) {
  const std::string name = context.TensorName(read.tensor);
  const TensorId made = context.analysis.MadeWith(read.tensor);
  const std::string what = made == read.tensor ? "it" : "its base " + context.TensorName(made);
  const std::span<const KernelId> producers = context.analysis.Producers(made);
  const bool by_kernel = !read.carried && read.step < std::ssize(context.graph.kernels);
  const std::string need =
      read.carried ? name + " is carried to the loop's next trip"
      : by_kernel  ? fmt::format("kernel {} needs {}", context.KernelName(read.step), name)
                   : name + " is a graph output";
  std::string why = "some path through the branches gets there without producing " + what;
  std::string fix = "produce it in every arm";
  if (producers.empty()) {
    why = "no kernel produces " + what;
    fix = R"(make it a kernel's output, or give it the kind "input", "constant" or "state")";
  } else if (by_kernel && producers.front() >= read.step) {
    why = fmt::format("kernel {}, which produces {}, has not run yet",
                      context.KernelName(producers.front()), what);
    fix =
        producers.front() == read.step
            ? R"(give the output a tensor of its own, with "may_overwrite" or "ref" to share the input's bytes)"
            : "list the producer first";
  } else if (read.always) {
    why = fmt::format("only another arm produces {}", what);
    fix = "produce it in this arm too, or before the branch";
  }
  Finding finding = context.About(read.tensor, fmt::format("{}, but {}", need, why), fix);
  if (by_kernel) finding.kernels.push_back(context.graph.kernels[read.step].id);
  finding.steps = {read.step, read.step + 1};
  return finding;
}

}  // namespace

void CheckReads(const CheckContext& context, Findings& findings) {
  for (const UndefinedRead& read : context.analysis.liveness().undefined_reads) {
    findings.Add(Rule::kUndefinedRead, [&] { return ExplainUndefinedRead(context, read); });
  }
}

}  // namespace memreuse
