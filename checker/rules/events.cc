// Event ids that are signalled again too early.
#include <fmt/core.h>

#include <algorithm>

#include "checker/analysis/events.h"
#include "checker/analysis/syncs.h"
#include "checker/rules/clash_text.h"
#include "checker/rules/families.h"

namespace memreuse {
namespace {

Finding ExplainReuse(const CheckContext& context, const EventReuse& reuse) {
  const EventWait& wait = reuse.wait;
  const std::vector<Kernel>& kernels = context.graph.kernels;
  Finding finding = {
      .message =
          fmt::format("kernel {} signals event {} again while kernel {} may still be waiting "
                      "for the signal from {}",
                      context.KernelName(reuse.next), wait.event, context.KernelName(wait.waiter),
                      context.KernelName(wait.signaller)),
      .kernels = {kernels[reuse.next].id, kernels[wait.waiter].id, kernels[wait.signaller].id},
      .fix =
          fmt::format("give the signal from {} another event id", context.KernelName(reuse.next)),
      .steps = StepRange{wait.signaller, Step{std::max(wait.waiter, reuse.next)} + 1}};
  if (reuse.certain) return finding;
  finding.witness = WitnessOf(context, wait.waiter, reuse.next);
  finding.fix += ", or " + SyncAdvice(*finding.witness);
  return finding;
}

}  // namespace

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

}  // namespace memreuse
