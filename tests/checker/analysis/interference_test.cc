#include "checker/analysis/interference.h"

#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "checker/analysis/analysis.h"
#include "checker/analysis/syncs.h"

namespace memreuse::interference_test {
namespace {

LiveRange Written(Step first, Step end) { return {.steps = {first, end}, .written = true}; }
LiveRange Resumed(Step first, Step end) { return {.steps = {first, end}}; }

TEST(Interference, AWriteClobbersWhatIsLiveAtItsStep) {
  EXPECT_TRUE(Clobbers(Written(2, 5), Written(0, 3)));
  EXPECT_FALSE(Clobbers(Written(0, 3), Written(2, 5)));
  EXPECT_TRUE(Clobbers(Written(2, 5), Resumed(2, 3)));
  EXPECT_TRUE(Interfere(Written(0, 3), Written(2, 5)));
  EXPECT_TRUE(Interfere(Written(2, 5), Written(0, 3)));
}

TEST(Interference, TouchingRangesDoNotInterfere) {
  EXPECT_FALSE(Interfere(Written(0, 2), Written(2, 5)));
  EXPECT_FALSE(LiveTogether(Written(0, 2), Written(2, 5)));
}

TEST(Interference, ARangeThatResumesHarmsOnlyDeclaredOnes) {
  LiveRange held = Written(0, 5);
  EXPECT_FALSE(Interfere(Resumed(2, 3), held));
  EXPECT_TRUE(LiveTogether(Resumed(2, 3), held));
  held.declared = true;
  EXPECT_TRUE(Interfere(Resumed(2, 3), held));
}

Access Read(KernelId kernel) { return {.kernel = kernel, .kind = AccessKind::kRead}; }
Access Write(KernelId kernel) { return {.kernel = kernel, .kind = AccessKind::kWrite}; }

// Four kernels on four streams. The graph orders 0 before 1, and the plan 1 before 2.
Document FourStreams() {
  Document document;
  for (const StreamId stream : {0, 1, 2, 3}) {
    document.graph.kernels.push_back({.id = std::to_string(stream), .stream = stream});
  }
  document.graph.syncs = {{0, 1}};
  document.plan.syncs = {{1, 2}};
  return document;
}

TEST(Interference, AccessesRaceIfOneChangesBytesAndNothingOrdersThem) {
  const Document document = FourStreams();
  const Analysis analysis(document);
  for (const auto& [a, b, races] : {std::tuple(Write(0), Read(3), true),
                                    {Read(0), {.kernel = 3, .kind = AccessKind::kUpdate}, true},
                                    {Write(2), Write(3), true},
                                    {Read(0), Read(3), false},
                                    {Write(3), Write(3), false},
                                    {Read(0), Write(2), false}}) {
    EXPECT_EQ(Races(a, b, analysis.order()), races) << a.kernel << b.kernel;
    EXPECT_EQ(Races(b, a, analysis.order()), races) << a.kernel << b.kernel;
    EXPECT_EQ(MayRace(a, b, analysis.order()), races) << a.kernel << b.kernel;
  }
}

TEST(Interference, InAWideGraphOnlyTheQuickAnswerErrsAndOnTheSafeSide) {
  const Document document = FourStreams();
  const ControlFlow flow(document.graph);
  const Order wide(document.graph, flow, SyncEdges(document.graph, document.plan),
                   /*clock_allowance_bytes=*/0);
  std::uint64_t work = 0;
  EXPECT_FALSE(Races(Write(0), Read(2), wide, &work));
  EXPECT_EQ(work, 3U);  // The question and two edges.
  EXPECT_TRUE(MayRace(Write(0), Read(2), wide));
  EXPECT_FALSE(MayRace(Write(0), Read(1), wide));
}

}  // namespace
}  // namespace memreuse::interference_test
