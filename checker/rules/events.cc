// Event ids that are signalled again too early.
#include "checker/analysis/events.h"

#include <algorithm>

#include "checker/analysis/syncs.h"
#include "checker/rules/findings.h"
#include "checker/rules/witness.h"

namespace memreuse {
namespace {

Finding ExplainReuse(const CheckContext& context, const EventReuse& reuse) {
  const EventWait& wait = reuse.wait;
  Finding finding = {
      .message = Say("kernel {} signals event {} again while kernel {} may still be waiting "
                     "for the signal from {}",
                     context.KernelName(reuse.next), wait.event, context.KernelName(wait.waiter),
                     context.KernelName(wait.signaller)),
      .kernel_ids = {reuse.next, wait.waiter, wait.signaller},
      .fix = Say("give the signal from {} another event id", context.KernelName(reuse.next)),
      .steps = StepRange{std::min({wait.signaller, wait.waiter, reuse.next}),
                         Step{std::max({wait.signaller, wait.waiter, reuse.next})} + 1}};
  if (reuse.certain) return finding;
  finding.witness = WitnessOf(context, reuse.unordered);
  finding.fix += ", or " + SyncAdvice(context, *finding.witness);
  return finding;
}

void CheckEvents(const CheckContext& context, Findings& findings) {
  const std::vector<EventReuse> reuses =
      FindEventReuses(context.analysis, AllSyncs(context.graph, context.plan));
  const EventWait* reported = nullptr;  // One finding for each signal.
  for (const EventReuse& reuse : reuses) {
    const EventWait& wait = reuse.wait;
    if (reported != nullptr && reported->event == wait.event &&
        reported->signaller == wait.signaller)
      continue;
    reported = &wait;
    findings.Add(Rule::kEventReused, [&] { return ExplainReuse(context, reuse); });
  }
}

}  // namespace

RuleDefinition EventReusedRule() {
  return {
      .rule = Rule::kEventReused,
      .summary = "an event id is signalled again before its wait is over",
      .explanation =
          "A hardware event carries one signal at a time. Another kernel may signal the same id "
          "only if it is, or is ordered after, each kernel that waits for the earlier signal.",
      .example = R"({"graph": {
  "tensors": [],
  "kernels": [{"id": "fetch1", "stream": 1}, {"id": "use1"},
              {"id": "fetch2", "stream": 1}, {"id": "use2"}]},
 "plan": {"placements": [], "syncs": [{"from": "fetch1", "to": "use1", "event": 0},
                                      {"from": "fetch2", "to": "use2", "event": 0}]}})",
      .check = CheckEvents};
}

}  // namespace memreuse
