#include "checker/analysis/events.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

namespace memreuse::events_test {
namespace {

using Events = std::vector<std::optional<std::uint64_t>>;

Document OnStreams(const std::vector<StreamId>& streams, std::vector<Sync> syncs) {
  Document document;
  for (const StreamId stream : streams) {
    document.graph.kernels.push_back(
        {.id = std::to_string(document.graph.kernels.size()), .stream = stream});
  }
  document.plan.syncs = std::move(syncs);
  return document;
}

std::vector<EventReuse> Reuses(const Document& document) {
  return FindEventReuses(Analysis(document), document.plan.syncs);
}

Events Numbered(Document document, std::size_t first_new) {
  NumberEvents(Analysis(document), document.plan, first_new);
  EXPECT_TRUE(Reuses(document).empty());
  Events events;
  for (const Sync& sync : document.plan.syncs) events.push_back(sync.event);
  return events;
}

TEST(Events, ASignalBeforeTheLastWaitIsCertainlyTooEarly) {
  const std::vector<EventReuse> reuses = Reuses(OnStreams({0, 0, 1, 1}, {{0, 2, 7}, {1, 3, 7}}));
  ASSERT_EQ(reuses.size(), 1U);
  EXPECT_EQ(reuses[0].wait, (EventWait{7, 0, 2}));
  EXPECT_EQ(reuses[0].next, 1U);
  EXPECT_TRUE(reuses[0].certain);
}

TEST(Events, ALaterSignalIsTooEarlyUntilItIsOrderedAfterTheWait) {
  Document document = OnStreams({0, 1, 0, 1}, {{0, 1, 7}, {2, 3, 7}});
  const std::vector<EventReuse> reuses = Reuses(document);
  ASSERT_EQ(reuses.size(), 1U);
  EXPECT_FALSE(reuses[0].certain);
  document.plan.syncs.push_back({1, 2});
  EXPECT_TRUE(Reuses(document).empty());
}

TEST(Events, OnlyTheUnsafeIdChangesAndItGetsTheLowestFreeOne) {
  Document document = OnStreams({0, 0, 1, 1}, {{0, 2, 7}, {1, 3, 7}});
  EXPECT_EQ(Numbered(document, 2), (Events{7, 0}));
  document.graph.syncs = {{0, 3, 0}};
  EXPECT_EQ(Numbered(document, 2), (Events{7, 1}));
}

TEST(Events, NewSyncsGetIdsOnlyIfAllOthersHaveThem) {
  EXPECT_EQ(Numbered(OnStreams({0, 1, 0}, {{0, 1, 0}, {1, 2}}), 1), (Events{0, 0}));
  EXPECT_EQ(Numbered(OnStreams({0, 1, 0}, {{0, 1}, {1, 2}}), 1), Events(2));
  EXPECT_EQ(Numbered(OnStreams({0, 1}, {{0, 1}}), 0), Events(1));
}

}  // namespace
}  // namespace memreuse::events_test
