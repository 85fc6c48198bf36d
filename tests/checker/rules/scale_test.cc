// The structures that only large graphs reach, against plain quadratic answers.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "checker/analysis/kernel_tree.h"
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
  KernelId reach = 4;
  for (const StreamId streams : {0, 5, 300, 0}) {
    const Document document = RandomDag(random, 600, streams, reach *= 3);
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

// Stages of 150 unordered kernels, each followed by one that waits for all of them or all but one.
Document Stages(std::mt19937& random) {
  Document document = RandomDag(random, 604, 0, 1);
  for (KernelId id = 0; id < 604; ++id) {
    std::vector<TensorId>& inputs = document.graph.kernels[id].inputs;
    const KernelId first = id / 151 * 151;
    inputs.clear();
    if (first > 0) inputs.push_back(first - 1);
    for (KernelId each = first + (id == 452 ? 1 : 0); id % 151 == 150 && each < id; ++each)
      inputs.push_back(each);
  }
  return document;
}

TEST(KernelTree, ListsTheKernelsThatAScanWould) {
  std::mt19937 random(4);
  for (const Document& document : {Stages(random), RandomDag(random, 604, 3, 9)}) {
    const Analysis analysis(document);
    const Order& order = analysis.order();
    for (const bool earlier : {true, false}) {
      KernelTree tree(order, 300, earlier ? KernelTree::Side::kEarlier : KernelTree::Side::kLater);
      std::vector<KernelId> held(300);
      for (KernelId slot = 0; slot < 300; ++slot) tree.Set(slot, held[slot] = slot + 151);
      for (int round = 0; round < 1000; ++round) {
        if (round > 600) {
          const std::size_t slot = random() % 300;
          tree.Set(slot, held[slot] = round % 2 == 0 ? KernelTree::kNone : random() % 604);
        }
        const std::size_t first = round % 2 == 0 ? 0 : random() % 300;
        const std::size_t end = first + random() % (301 - first);
        const KernelId kernel = random() % 604;
        std::vector<std::size_t> expected;
        for (std::size_t slot = first; slot < end; ++slot) {
          const KernelId own = held[slot];
          if (own != KernelTree::kNone && own != kernel &&
              !(earlier ? order.Before(own, kernel) : order.Before(kernel, own)))
            expected.push_back(slot);
        }
        const auto list = [&](KernelTree::Listing listing) {
          std::vector<std::size_t> slots;
          tree.ForEachUnordered(first, end, kernel, listing, [&](std::size_t slot) {
            slots.push_back(slot);
            return true;
          });
          return slots;
        };
        ASSERT_EQ(list(KernelTree::Listing::kAll), expected);
        ASSERT_EQ(list(KernelTree::Listing::kNearest).empty(), expected.empty());
      }
    }
  }
}

TEST(KernelTree, AsksLittleOfUnorderedReadersBehindAJoin) {
  std::mt19937 random(5);
  const Document document = Stages(random);
  const Analysis analysis(document);
  KernelTree tree(analysis.order(), 128, KernelTree::Side::kEarlier);
  for (KernelId slot = 0; slot < 128; ++slot) tree.Set(slot, slot);
  const auto read = [&](KernelId reader) {
    return tree.ForEachUnordered(0, 128, reader, KernelTree::Listing::kAll,
                                 [](std::size_t) { return false; });
  };
  ASSERT_TRUE(read(151) && read(152));
  const std::uint64_t before = tree.work();
  for (KernelId reader = 153; reader < 253; ++reader) ASSERT_TRUE(read(reader));
  EXPECT_EQ(tree.work() - before, 100);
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

TEST(Clashes, OneUnorderedReaderAmongManyOfAReusedTensorIsFound) {
  Document document;
  Graph& graph = document.graph;
  graph.tensors = {{.id = "old", .size = 100}, {.id = "new", .size = 10}};
  graph.kernels.push_back({.id = "make", .outputs = {0}});
  for (TensorId id = 2; id < 52; ++id) {
    graph.tensors.push_back(
        {.id = std::to_string(id), .size = id, .alias = Alias{AliasKind::kView, 0, 0}});
    graph.kernels.push_back({.id = std::to_string(id), .inputs = {id}});
  }
  graph.kernels.push_back({.id = "reuse", .stream = 1, .outputs = {1}});
  document.plan.placements = {{.tensor = 0}, {.tensor = 1}};
  document.plan.syncs = {{50, 51}};
  EXPECT_EQ(CountsOf(Check(document)), "");
  document.plan.syncs = {{49, 51}};
  EXPECT_EQ(CountsOf(Check(document)), "race=1");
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
