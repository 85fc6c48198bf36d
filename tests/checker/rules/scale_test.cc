// The structures that only large graphs reach, against plain quadratic answers.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "checker/support/radix_sort.h"
#include "tests/checker/documents.h"

namespace memreuse::scale_test {

using Matrix = std::vector<std::vector<bool>>;

// Kernel i writes tensor i, and reads a few earlier ones.
Document RandomDag(std::mt19937& random, KernelId count, StreamId streams, KernelId reach) {
  Document document;
  document.graph.ordered_by.streams = streams > 0;
  document.plan.placements.emplace();
  for (KernelId id = 0; id < count; ++id) {
    Kernel kernel = {
        .id = std::to_string(id), .stream = streams > 0 ? random() % streams : 0, .outputs = {id}};
    for (unsigned i = random() % 3; id > 0 && i > 0; --i)
      kernel.inputs.push_back(id - 1 - random() % std::min(id, reach));
    document.graph.kernels.push_back(kernel);
    document.graph.tensors.push_back({.id = std::to_string(id), .size = 1 + random() % 40});
    document.plan.placements->push_back({.tensor = id, .offset = random() % 2000});
  }
  return document;
}

// before[b][a]: a finishes before b starts.
Matrix Closure(const Graph& graph) {
  Matrix before(graph.kernels.size(), std::vector<bool>(graph.kernels.size()));
  for (KernelId b = 0; b < before.size(); ++b) {
    for (KernelId a = b; a-- > 0;) {
      const bool same_stream =
          graph.ordered_by.streams && graph.kernels[a].stream == graph.kernels[b].stream;
      if (before[b][a] || (!same_stream && std::ranges::count(graph.kernels[b].inputs, a) == 0))
        continue;
      before[b][a] = true;
      for (KernelId c = 0; c < a; ++c) before[b][c] = before[b][c] || before[a][c];
    }
  }
  return before;
}

TEST(Order, ClocksSearchesAndPassesAllGiveTheClosure) {
  std::mt19937 random(1);
  for (const StreamId streams : {0, 5}) {
    const Document document = RandomDag(random, 600, streams, 12);
    const Analysis analysis(document);
    std::vector<Edge> edges;
    for (const DataEdge& data : analysis.DataEdges()) edges.push_back(data.edge);
    const Order wide(document.graph, analysis.flow(), edges, /*clock_allowance_bytes=*/0);
    ASSERT_TRUE(wide.wide() && !analysis.order().wide());

    std::vector<Edge> questions;
    for (KernelId a = 0; a < 600; ++a) {
      for (int i = 0; i < 20; ++i)
        questions.push_back({a, static_cast<KernelId>((a + random() % (i < 15 ? 40 : 600)) % 600)});
    }
    const Matrix before = Closure(document.graph);
    const std::vector<bool> answers = wide.AreOrdered(questions);
    for (std::size_t i = 0; i < questions.size(); ++i) {
      const auto [a, b] = questions[i];
      ASSERT_EQ(analysis.order().Before(a, b), before[b][a]);
      ASSERT_EQ(wide.Before(a, b), before[b][a]);
      ASSERT_EQ(answers[i], before[b][a]);
    }
  }
}

std::string AllPairsCounts(const Document& document) {
  const Graph& graph = document.graph;
  const Matrix before = Closure(graph);
  const auto bytes = [&](TensorId id) {
    const Bytes offset = (*document.plan.placements)[id].offset;
    return ByteRange{offset, offset + graph.tensors[id].size};
  };
  int overlaps = 0;
  int races = 0;
  for (TensorId a = 0; a < graph.tensors.size(); ++a) {
    std::set<KernelId> uses = {a};
    for (KernelId id = a; id < graph.kernels.size(); ++id) {
      if (std::ranges::count(graph.kernels[id].inputs, a) > 0) uses.insert(id);
    }
    for (TensorId b = a + 1; b < graph.tensors.size(); ++b) {
      if (Intersect(bytes(a), bytes(b)).empty()) continue;
      if (*uses.rbegin() >= b) {
        ++overlaps;
      } else if (!std::ranges::all_of(uses, [&](KernelId use) { return before[b][use]; })) {
        ++races;
      }
    }
  }
  return "overlap=" + std::to_string(overlaps) + " race=" + std::to_string(races);
}

TEST(Clashes, AreCountedAsAllPairsWould) {
  std::mt19937 random(2);
  for (const StreamId streams : {0, 3, 8, 40}) {
    const Document document = RandomDag(random, 400, streams, 30);
    EXPECT_EQ(CountsOf(Check(document, {.max_findings = 0})), AllPairsCounts(document)) << streams;
  }
}

TEST(Clashes, OneUnorderedReaderAmongManyUpdatesIsFound) {
  Document document;
  document.plan.placements.emplace();
  Graph& graph = document.graph;
  graph.tensors.push_back({.id = "cache", .size = 100, .kind = TensorKind::kState});
  for (TensorId id = 1; id <= 50; ++id) {
    graph.tensors.push_back(
        {.id = std::to_string(id), .size = 2, .alias = Alias{AliasKind::kRef, 0, 2 * (id - 1)}});
    graph.kernels.push_back({.id = std::to_string(id), .outputs = {id}});
  }
  graph.kernels.push_back({.id = "read", .stream = 1, .inputs = {0}});
  document.plan.syncs = {{49, 50}};
  EXPECT_EQ(CountsOf(Check(document)), "");
  document.plan.syncs = {{48, 50}};
  EXPECT_EQ(CountsOf(Check(document)), "unsynchronized=1+");
}

TEST(RadixSort, IsStableForAnySpreadOfKeys) {
  std::mt19937_64 random(3);
  for (const int shift : {1, 30, 58}) {
    std::vector<std::pair<std::int64_t, int>> items(5000);
    for (int i = 0; i < 5000; ++i)
      items[i] = {static_cast<std::int64_t>(random()) / (std::int64_t{1} << shift), i};
    auto expected = items;
    std::ranges::sort(expected);
    RadixSort(items, [](const auto& item) { return item.first; });
    EXPECT_EQ(items, expected);
  }
}

}  // namespace memreuse::scale_test
