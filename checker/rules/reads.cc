// Reads of what has not been produced.
#include "checker/rules/findings.h"

namespace memreuse {
namespace {

// Whether an optional loop holds `producer`, and is over by `step`.
bool IsInOptionalLoop(const CheckContext& context, KernelId producer, Step step) {
  const ControlFlow& flow = context.analysis.flow();
  for (BodyId id = flow.BodyOf(producer); id != ControlFlow::kTop && flow.body(id).end <= step;
       id = flow.body(id).parent) {
    if (context.graph.regions[flow.body(id).region].optional) return true;
  }
  return false;
}

Finding ExplainUndefinedRead(const CheckContext& context, const UndefinedRead& read) {
  const Message name = context.TensorName(read.tensor);
  const TensorId made = context.analysis.MadeWith(read.tensor);
  const Message what = made == read.tensor ? "it" : "its base " + context.TensorName(made);
  const std::span<const KernelId> producers = context.analysis.Producers(made);
  const bool by_kernel = !read.carried && read.step < std::ssize(context.graph.kernels);
  const Message need = read.carried ? name + " is carried to the loop's next trip"
                       : by_kernel  ? Say("kernel {} needs {}", context.KernelName(read.step), name)
                                    : name + " is a graph output";
  Message why = "some path through the branches gets there without producing " + what;
  Message fix = "produce it in every arm";
  if (producers.empty()) {
    why = "no kernel produces " + what;
    fix = R"(make it a kernel's output, or give it the kind "input", "constant" or "state")";
  } else if (by_kernel && producers.front() >= read.step) {
    why = Say("kernel {}, which produces {}, has not run yet",
              context.KernelName(producers.front()), what);
    fix =
        producers.front() == read.step
            ? R"(give the output a tensor of its own, with "may_overwrite" or "ref" to share the input's bytes)"
            : "list the producer first";
  } else if (!read.always && IsInOptionalLoop(context, producers.back(), read.step)) {
    why = Say("the loop that produces {} may run no trip", what);
    fix = "make a first value before the loop, and carry this one to it";
  } else if (read.always) {
    why = Say("only another arm produces {}", what);
    fix = "produce it in this arm too, or before the branch";
  }
  Finding finding = context.About(read.tensor, Say("{}, but {}", need, why), fix);
  if (by_kernel) finding.kernel_ids.push_back(read.step);
  finding.steps = {read.step, read.step + 1};
  return finding;
}

void CheckReads(const CheckContext& context, Findings& findings) {
  for (const UndefinedRead& read : context.analysis.liveness().undefined_reads) {
    findings.Add(Rule::kUndefinedRead, [&] { return ExplainUndefinedRead(context, read); });
  }
}

}  // namespace

RuleDefinition UndefinedReadRule() {
  return {.rule = Rule::kUndefinedRead,
          .summary = "a tensor is needed before any kernel has produced it",
          .explanation =
              "On some path, a kernel reads a tensor or makes an alias of it, a loop carries it, "
              "or the caller takes it as an output, before a kernel has produced it. No plan can "
              "mend this; the fault is in the graph or its order.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64}],
  "kernels": [{"id": "use", "inputs": ["a"]}, {"id": "make", "outputs": ["a"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}]}})",
          .check = CheckReads};
}

}  // namespace memreuse
