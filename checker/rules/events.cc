// An event id is like one byte that its signaller writes as it finishes, and that its waiters read
// as they start. It is reused too early where that byte would overlap or race.
#include <fmt/core.h>

#include <algorithm>

#include "checker/analysis/life_tracer.h"
#include "checker/rules/clash_text.h"
#include "checker/rules/families.h"

namespace memreuse {
namespace {

struct EventWait {
  std::uint64_t event = 0;
  KernelId signaller = 0;
  KernelId waiter = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison.
  auto operator<=>(const EventWait&) const = default;
};

// `next` signals the event, and has to do so after `wait` is over.
struct EventReuse {
  EventWait wait;
  KernelId next = 0;
  bool certain = false;  // The listed order itself has it too early.
};

// `waits` are one signal's; `signallers` are all the kernels that signal its event, rising.
void FindReuses(std::span<const EventWait> waits, const std::vector<KernelId>& signallers,
                LifeTracer& tracer, std::vector<EventReuse>& reuses) {
  const KernelId own = waits.front().signaller;
  const auto next_other = [&](Step from) {
    auto next =
        std::ranges::lower_bound(signallers, from, {}, [](KernelId id) { return Step{id}; });
    if (next != signallers.end() && *next == own) ++next;
    return next == signallers.end() ? std::nullopt : std::optional(*next);
  };
  std::vector<LifeEvent> events = {{LifeEvent::Point::kKernel, own, kDefine}};
  for (const EventWait& wait : waits)
    events.push_back({LifeEvent::Point::kKernel, wait.waiter, kUse});
  for (const LifeSpan& span : tracer.Trace(events)) {
    const std::optional<KernelId> next = next_other(span.steps.first);
    if (!next || *next >= span.steps.end - (span.dies ? 1 : 0)) continue;
    const auto harmed = std::ranges::upper_bound(waits, *next, {}, &EventWait::waiter);
    return reuses.push_back({harmed == waits.end() ? waits.back() : *harmed, *next, true});
  }
  for (std::size_t i = 0; i < waits.size(); ++i) {
    const std::optional<KernelId> next = next_other(waits[i].waiter);
    if (!events[i + 1].maybe_defined || !next || *next == waits[i].waiter) continue;
    reuses.push_back({waits[i], *next});
  }
}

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
  std::vector<EventWait> waits;
  for (const auto* syncs : {&context.graph.syncs, &context.plan.syncs}) {
    for (const Sync& sync : *syncs) {
      if (sync.event) waits.push_back({*sync.event, sync.from, sync.to});
    }
  }
  std::sort(waits.begin(), waits.end());
  LifeTracer tracer(context.graph, context.analysis.flow(), context.analysis.liveness().run);
  std::vector<EventReuse> reuses;
  std::vector<KernelId> signallers;
  for (auto first = waits.begin(); first != waits.end();) {
    const auto end =
        std::ranges::upper_bound(first, waits.end(), first->event, {}, &EventWait::event);
    signallers.clear();
    for (auto wait = first; wait != end; ++wait) signallers.push_back(wait->signaller);
    signallers.erase(std::unique(signallers.begin(), signallers.end()), signallers.end());
    while (first != end) {
      const auto next =
          std::ranges::upper_bound(first, end, first->signaller, {}, &EventWait::signaller);
      if (signallers.size() > 1) FindReuses({first, next}, signallers, tracer, reuses);
      first = next;
    }
  }

  std::vector<Edge> questions;
  questions.reserve(reuses.size());
  for (const EventReuse& reuse : reuses) questions.push_back({reuse.wait.waiter, reuse.next});
  const std::vector<bool> over = context.analysis.order().AreOrdered(questions);
  const EventWait* reported = nullptr;
  for (std::size_t i = 0; i < reuses.size(); ++i) {
    const EventWait& wait = reuses[i].wait;
    if (over[i] && !reuses[i].certain) continue;
    if (reported != nullptr && reported->event == wait.event &&
        reported->signaller == wait.signaller)
      continue;
    reported = &wait;
    findings.Add(Rule::kEventReused, [&] { return ExplainReuse(context, reuses[i]); });
  }
}

}  // namespace memreuse
