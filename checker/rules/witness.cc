#include "checker/rules/witness.h"

#include <algorithm>

#include "checker/analysis/syncs.h"

namespace memreuse {

Witness WitnessOf(const CheckContext& context, const KernelPair& pair) {
  const Kernel& running = context.graph.kernels[pair.first];
  const Kernel& starting = context.graph.kernels[pair.second];
  return {.kernels = {.from = pair.first,
                      .to = pair.second,
                      .next_trip = pair.next_trip_of != ControlFlow::kTop},
          .repair = SyncsToOrder(context.analysis.flow(), pair),
          .skips_loop = pair.skips_loop,
          .running = running.id,
          .running_stream = running.stream,
          .starting = starting.id,
          .starting_stream = starting.stream};
}

const Witness& AddWitness(const CheckContext& context, const Path& path, KernelId a, KernelId b,
                          Finding& finding) {
  const KernelPair pair = path.PairOf({std::min(a, b), std::max(a, b)});
  finding.kernel_ids = {path.KernelAt(a), path.KernelAt(b)};
  finding.steps = {std::min(pair.first, pair.second), Step{std::max(pair.first, pair.second)} + 1};
  if (pair.next_trip_of != ControlFlow::kTop) finding.trip = 2;
  return finding.witness.emplace(WitnessOf(context, pair));
}

Message WitnessText(const CheckContext& context, const Witness& witness) {
  const char* const when = witness.kernels.next_trip ? " in the next trip"
                           : witness.skips_loop      ? ", if an optional loop runs no trip"
                                                     : "";
  if (!context.graph.ordered_by.streams) {
    return Say("under a parallel executor, {} may still be running when {} starts{}",
               Message::Name(witness.running), Message::Name(witness.starting), when);
  }
  return Say("{} (stream {}) may still be running when {} (stream {}) starts{}",
             Message::Name(witness.running), witness.running_stream,
             Message::Name(witness.starting), witness.starting_stream, when);
}

Message SyncAdvice(const CheckContext& context, const Witness& witness) {
  if (witness.repair.empty())
    return "give the outer loop its barrier, as no sync can span its trips";
  Message advice;
  for (const Sync& sync : witness.repair) {
    advice += Say("{} a sync from {} to {}{}", advice.empty() ? "add" : ", and",
                  context.KernelName(sync.from), context.KernelName(sync.to),
                  sync.next_trip ? R"( with "next_trip")" : "");
  }
  return advice;
}

}  // namespace memreuse
