// GraphEngine's graphs, with what upstream makes of them. The block cases are run twice: on the
// planner's own node graph, which can state them all, and as documents.
#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "checker/planners/graph_engine/blocks.h"
#include "checker/planners/graph_engine/ceilings.h"
#include "checker/support/input_error.h"
#include "tests/checker/planners/sketch.h"
#include "tests/support/files.h"

namespace memreuse::ge {
namespace {

using Json = nlohmann::json;

const Ids kSpaces = {"hbm", "p2p", "session"};

Json ListAt(const Json& node, const char* key) { return node.value(key, Json::array()); }

std::string SpaceOf(const Json& buffer) {
  return buffer.value("session", false) ? "session" : buffer.value("space", "hbm");
}

std::string BufferName(const Json& node, const char* infix, std::size_t index) {
  return node["name"].get<std::string>() + infix + std::to_string(index);
}

// Asserted by upstream's tests or only recorded, by planner.
Json FiguresOf(const Json& item) {
  Json figures = item.value("also_recorded", Json::object());
  figures.merge_patch(item["expect"]);
  return figures;
}

struct NamedGraph {
  NodeGraph graph;
  std::map<std::string, BufferId> buffers;

  BufferId Add(const std::string& name, const Json& item, bool planned) {
    Buffer buffer{.node = static_cast<NodeId>(graph.nodes.size()),
                  .size = planned ? item["size"].get<Bytes>() : 0};
    buffer.raw_size = item.value("raw_size", buffer.size);
    const auto space = std::ranges::find(kSpaces, SpaceOf(item));
    if (planned && space != kSpaces.end()) buffer.space = space - kSpaces.begin();
    buffer.pinned = item.value("pinned", false);
    buffer.atomic = item.value("atomic", false);
    buffer.reuse = item.value("reuse", true) && !item.value("session", false);
    graph.buffers.push_back(buffer);
    return buffers[name] = graph.buffers.size() - 1;
  }
};

Node BareNode(const Json& item) {
  const std::map<std::string, NodeKind> kinds = {{"input", NodeKind::kInput},
                                                 {"output", NodeKind::kOutput},
                                                 {"atomic_clean", NodeKind::kAtomicClean}};
  const std::string kind = item.value("kind", "op");
  const std::string packing = item.value("contiguous_inputs", "");
  Node node{.kind = kinds.contains(kind) ? kinds.at(kind) : NodeKind::kOp,
            .stream = item.value("stream", 0U),
            .padded_outputs = item.value("contiguous_outputs", "") == "padded",
            .no_reuse = item.value("no_reuse", false),
            .hold = item.value("hold", false),
            .atomic = item.value("atomic", false),
            .pooled = item.contains("pool")};
  if (!packing.empty())
    node.contiguous_inputs = packing == "padded" ? Packing::kPadded : Packing::kPacked;
  if (item.contains("scope")) node.scope = item["scope"].get<std::uint64_t>();
  return node;
}

NamedGraph NodeGraphOf(const Json& nodes) {
  NamedGraph named;
  named.graph.space_count = kSpaces.size();
  std::set<std::string> batches = {""};
  for (const Json& item : nodes) batches.insert(item.value("batch", ""));
  std::map<std::string, NodeId> ids;
  for (const Json& item : nodes) {
    Node node = BareNode(item);
    node.batch = std::distance(batches.begin(), batches.find(item.value("batch", "")));
    named.graph.stream_count = std::max(named.graph.stream_count, node.stream + 1);
    for (const Json& input : ListAt(item, "inputs")) {
      node.inputs.push_back(input.is_null() ? std::nullopt
                                            : std::optional(named.buffers.at(input)));
    }
    for (const Json& earlier : ListAt(item, "after")) node.after.push_back(ids.at(earlier));
    const bool planned =
        item.value("kind", "") != "constant" && item.value("kind", "") != "variable";
    for (const Json& output : ListAt(item, "outputs")) {
      node.outputs.push_back(
          named.Add(BufferName(item, ":", node.outputs.size()), output, planned));
      if (output.contains("alias"))
        named.graph.buffers.back().alias = node.inputs.at(output["alias"]);
    }
    for (const Json& workspace : ListAt(item, "workspaces")) {
      node.workspaces.push_back(
          named.Add(BufferName(item, ":w", node.workspaces.size()), workspace, planned));
    }
    ids[item["name"]] = named.graph.nodes.size();
    named.graph.nodes.push_back(node);
  }
  return named;
}

TEST(BlockCorpus, GiveUpstreamsCeilingsOffsetsAndTotalsOnItsOwnGraphs) {
  MEMREUSE_CORPUS_OR_SKIP(path, "cases/planners/ge_block.json");
  const Json cases = Json::parse(Slurp(path))["cases"];
  ASSERT_FALSE(cases.empty());
  for (const Json& item : cases) {
    if (item["id"] == "quirk/two_spaces_release_early") continue;  // Corrected at this level.
    Json nodes = ListAt(item, "nodes");
    for (const Json& size : ListAt(item, "sizes"))
      nodes.push_back({{"name", "n"}, {"workspaces", {{{"size", size}}}}});
    const NamedGraph named = NodeGraphOf(nodes);
    const std::vector<Bytes> sample = SampleSizes(named.graph);
    const Json figures = FiguresOf(item);
    for (const std::string planner : {"binary", "max"}) {
      SCOPED_TRACE(item["id"].get<std::string>() + " " + planner);
      const Json& expected = figures.at(planner);
      const std::vector<Bytes> ceilings =
          planner == "max" ? MaxCeilings(sample) : BinaryCeilings(sample);
      EXPECT_EQ(ceilings, expected["ceilings"].get<std::vector<Bytes>>());
      if (item.contains("sizes")) continue;
      const BlockLayout layout = LayOutBlocks(named.graph, ceilings);
      Offsets offsets;
      for (const auto& [name, id] : named.buffers) {
        if (const std::optional<Bytes>& offset = layout.offsets[id]) offsets[name] = *offset;
      }
      EXPECT_EQ(offsets, expected["offsets"].get<Offsets>());
      for (ArenaId space = 0; space < kSpaces.size(); ++space) {
        EXPECT_EQ(layout.totals[space], expected["totals"].value(kSpaces[space], Bytes{0}));
      }
    }
  }
}

Json Picked(const Json& item, const std::map<std::string, std::string>& keys) {
  Json attrs = Json::object();
  for (const auto& [theirs, ours] : keys) {
    if (item.contains(theirs)) attrs[ours] = item[theirs];
  }
  return attrs;
}

Ids AddBuffers(const Json& item, const char* list, const Ids& inputs, Sketch& sketch) {
  const std::map<std::string, TensorKind> kinds = {{"input", TensorKind::kInput},
                                                   {"constant", TensorKind::kConstant},
                                                   {"variable", TensorKind::kState}};
  const auto kind = kinds.find(item.value("kind", ""));
  Ids ids;
  for (const Json& buffer : ListAt(item, list)) {
    ids.push_back(BufferName(item, list[0] == 'w' ? ":w" : ":", ids.size()));
    Tensor& tensor = sketch.AddTensor(ids.back(), buffer["size"]);
    if (kind != kinds.end()) tensor.kind = kind->second;
    if (buffer.contains("alias"))
      tensor.alias = Alias{AliasKind::kView, sketch.TensorNamed(inputs.at(buffer["alias"]))};
    if (SpaceOf(buffer) == "onchip") {
      tensor.external = !tensor.alias;
    } else if (SpaceOf(buffer) != "hbm") {
      tensor.arena = SpaceOf(buffer);
    }
    Json attrs =
        Picked(buffer, {{"pinned", "pinned"}, {"atomic", "atomic"}, {"raw_size", "raw_size"}});
    attrs["no_reuse"] = !buffer.value("reuse", true) || buffer.value("session", false);
    tensor.attrs = attrs.dump();
  }
  return kind == kinds.end() ? ids : Ids();
}

// An output node stands for the caller. Every other node is a kernel: an input or a constant is an
// empty one, which its readers wait for.
Sketch SketchOf(const Json& nodes) {
  Sketch sketch;
  Graph& graph = sketch.document.graph;
  sketch.document.plan.arenas = {{.id = "hbm"}, {.id = "p2p"}, {.id = "session"}};
  for (const Json& item : nodes) {
    Ids inputs;
    for (const Json& input : ListAt(item, "inputs")) {
      if (!input.is_null()) inputs.push_back(input);
    }
    if (item.value("kind", "") == "output" && !item.contains("subgraph_of")) {
      graph.outputs = sketch.TensorsNamed(inputs);
      std::ranges::sort(graph.outputs);
      graph.outputs.erase(std::unique(graph.outputs.begin(), graph.outputs.end()),
                          graph.outputs.end());
      continue;
    }
    const Ids outputs = AddBuffers(item, "outputs", inputs, sketch);
    const Ids workspaces = AddBuffers(item, "workspaces", inputs, sketch);
    Json attrs = Picked(item, {{"no_reuse", "no_reuse"},
                               {"hold", "hold"},
                               {"atomic", "atomic"},
                               {"scope", "thread_scope"},
                               {"pool", "buffer_pool"}});
    attrs["atomic_clean"] = item.value("kind", "") == "atomic_clean";
    attrs["packed_inputs"] = item.value("contiguous_inputs", "") == "packed";
    const bool padded_inputs = item.value("contiguous_inputs", "") == "padded";
    const bool padded_outputs = item.value("contiguous_outputs", "") == "padded";
    attrs["communication"] = padded_inputs || padded_outputs;
    if (padded_inputs) graph.contiguous.push_back(sketch.TensorsNamed(inputs));
    if (padded_outputs) graph.contiguous.push_back(sketch.TensorsNamed(outputs));
    sketch.AddKernel(item["name"], inputs, outputs, item.value("stream", 0U), workspaces).attrs =
        attrs.dump();
    for (const std::string& input : inputs) {
      if (!graph.tensors[sketch.TensorNamed(input)].InPlaceAtStart()) continue;
      graph.syncs.push_back(
          {sketch.KernelNamed(input.substr(0, input.find(':'))), sketch.KernelNamed(item["name"])});
    }
    for (const Json& earlier : ListAt(item, "after")) {
      graph.syncs.push_back({sketch.KernelNamed(earlier), sketch.KernelNamed(item["name"])});
    }
  }
  return sketch;
}

// A batch label is no branch: labelled nodes interleave, and read each other. A view may not be
// larger than its base, nor a tensor follow itself. And upstream's totals leave out the pools.
bool HasDocumentForm(const Json& nodes) {
  std::map<std::string, Bytes> sizes;
  for (const Json& node : nodes) {
    if (node.contains("batch") || node.contains("pool")) return false;
    const Json inputs = ListAt(node, "inputs");
    if (node.value("contiguous_inputs", "") == "padded" &&
        std::set<Json>(inputs.begin(), inputs.end()).size() < inputs.size())
      return false;
    std::size_t index = 0;
    for (const Json& output : ListAt(node, "outputs")) {
      const Bytes size = sizes[BufferName(node, ":", index++)] = output["size"];
      if (output.contains("alias") && size > sizes[inputs[output["alias"].get<int>()]])
        return false;
    }
  }
  return true;
}

void ExpectSamePlan(const Document& planned, const Json& expected) {
  for (ArenaId arena = 0; arena < kSpaces.size(); ++arena) {
    EXPECT_EQ(SizeOf(planned, arena), expected["totals"].value(kSpaces[arena], Bytes{0}));
  }
  if (!expected.contains("offsets")) return;
  for (const auto& [name, offset] : OffsetsOf(planned)) {
    EXPECT_EQ(offset, expected["offsets"].at(name).get<Bytes>()) << name;
  }
}

TEST(BlockCorpus, GiveTheSamePlansAsDocumentsUnlessUpstreamsIsUnsafe) {
  MEMREUSE_CORPUS_OR_SKIP(path, "cases/planners/ge_block.json");
  const Json cases = Json::parse(Slurp(path))["cases"];
  std::size_t compared = 0;
  for (const Json& item : cases) {
    if (!item.contains("nodes") || !HasDocumentForm(item["nodes"])) continue;
    SCOPED_TRACE(item["id"].get<std::string>());
    const Document document = SketchOf(item["nodes"]).document;
    const Json figures = FiguresOf(item);
    const std::string choice = figures["hybrid"]["choice"];
    const PlanResult hybrid = RunNamed("hybrid", document);
    ASSERT_EQ(hybrid.status, PlanStatus::kPlanned) << hybrid.reason;
    if (item.contains("unsafe_pair")) {
      const Document upstream = WithOffsets(document, figures[choice]["offsets"]);
      EXPECT_TRUE(Clash(upstream, item["unsafe_pair"][0], item["unsafe_pair"][1]));
      continue;
    }
    ExpectSamePlan(PlanNamed("binary-block", document), figures["binary"]);
    ExpectSamePlan(PlanNamed("max-block", document), figures["max"]);
    ExpectSamePlan(hybrid.document.value_or(Document()), figures["hybrid"]);
    EXPECT_TRUE(hybrid.notes.back().ends_with("chose " + choice + "-block."));
    ++compared;
  }
  EXPECT_GE(compared, 22U);
}

// Upstream's bodies and batches, whose edges order everything, become loops and a branch.
Document PoolDocumentOf(Json nodes) {
  const auto batch = [](const Json& node) { return node.value("batch", ""); };
  const auto labelled = [&](const Json& node) { return !batch(node).empty(); };
  if (std::any_of(nodes.begin(), nodes.end(), labelled)) {
    std::vector<Json> kept;
    std::copy_if(nodes.begin(), nodes.end(), std::back_inserter(kept), [&](const Json& node) {
      return labelled(node) || node.value("kind", "") == "variable" ||
             node.value("kind", "") == "constant";
    });
    std::ranges::stable_sort(kept, {}, batch);
    for (Json& node : kept) node.erase("after");
    nodes = kept;
  }
  Sketch sketch = SketchOf(nodes);
  std::map<std::string, KernelSpan> bodies;
  std::map<std::string, KernelSpan> arms;
  for (const Json& node : nodes) {
    if (!labelled(node) && !node.contains("subgraph_of")) continue;
    const KernelId id = sketch.KernelNamed(node["name"]);
    auto& spans = labelled(node) ? arms : bodies;
    spans.try_emplace(node.value("subgraph_of", batch(node)), KernelSpan{id}).first->second.end =
        id + 1;
  }
  std::vector<Region>& regions = sketch.document.graph.regions;
  for (const auto& [name, span] : bodies) regions.push_back({RegionKind::kLoop, {span}});
  if (!arms.empty()) regions.push_back({RegionKind::kBranch});
  for (const auto& [name, span] : arms) regions.back().arms.push_back(span);
  return sketch.document;
}

// The fill's events as upstream records them, and the kernels that it was made to wait for.
std::pair<Json, Ids> OrderOfFill(const Document& planned, const std::string& fill) {
  Json events = Json::array();
  Ids awaited;
  for (const Sync& sync : planned.plan.syncs) {
    const std::string& from = planned.graph.kernels[sync.from].id;
    const std::string& to = planned.graph.kernels[sync.to].id;
    if (to == fill) awaited.push_back(from);
    if (sync.event && from == fill) events.push_back({"signal", to, *sync.event});
    if (sync.event && to == fill) events.push_back({"wait", from, *sync.event});
  }
  return {events, awaited};
}

// The pools end the arena, so distances from its end compare whatever lies below them.
Bytes DistanceFromEnd(const Document& planned, const std::string& fill) {
  return SizeOf(planned) - OffsetsOf(planned).at(fill + ":0");
}

void ExpectSameRing(const Document& planned, const Json& expected) {
  const Json fills = expected.value("fills", Json::object());
  for (const auto& [fill, record] : fills.items()) {
    SCOPED_TRACE(fill);
    const auto [events, awaited] = OrderOfFill(planned, fill);
    EXPECT_EQ(events, record["events"]);
    EXPECT_EQ(awaited, record.value("added_after", awaited));
    EXPECT_EQ(awaited.size(), record.value("added_after_count", awaited.size()));
    if (record.contains("first_added_after")) {
      EXPECT_EQ(awaited.at(0), record["first_added_after"].get<std::string>());
    }
  }
  for (const auto& [fill, offset] : expected.value("offsets", Offsets())) {
    EXPECT_EQ(DistanceFromEnd(planned, fill), expected["total"].get<Bytes>() - offset) << fill;
  }
  std::set<std::optional<std::uint64_t>> events = {std::nullopt};
  for (const Sync& sync : planned.plan.syncs) events.insert(sync.event);
  EXPECT_EQ(events.size(), expected.value("event_count_with_unrelated", events.size()));
}

void ExpectUpstreamsRingRaces(Document planned, const Json& item) {
  const Ids awaited =
      item["expect"]["fills"][item["unsafe_pair"][1].get<std::string>()]["added_after"];
  std::erase_if(planned.plan.syncs, [&](const Sync& sync) {
    return planned.graph.kernels[sync.to].id == item["unsafe_pair"][1].get<std::string>() &&
           std::ranges::count(awaited, planned.graph.kernels[sync.from].id) == 0;
  });
  EXPECT_TRUE(Clash(planned, item["unsafe_pair"][0].get<std::string>() + ":0",
                    item["unsafe_pair"][1].get<std::string>() + ":0"));
}

TEST(BufferPoolCorpus, GiveUpstreamsOffsetsEventsAndErrors) {
  MEMREUSE_CORPUS_OR_SKIP(path, "cases/planners/ge_buffer_pool.json");
  const Json cases = Json::parse(Slurp(path))["cases"];
  ASSERT_FALSE(cases.empty());
  for (const Json& item : cases) {
    SCOPED_TRACE(item["id"].get<std::string>());
    Json expected = item["expect"];
    const std::string error = expected.value("error", "");
    // Events are numbers here, not strings to parse, and every arena can hold a pool.
    if (item["stage"] == "parse_event" || error == "unknown_space") continue;
    const Document document = PoolDocumentOf(item["nodes"]);
    if (error == "pool_too_small") {
      EXPECT_EQ(RunNamed("buffer-pool", document).status, PlanStatus::kTooLarge);
    } else if (!error.empty() && error != "cycle" && error != "bad_ring_record") {
      EXPECT_THROW(RunNamed("buffer-pool", document), InputError);
    } else {
      const Document planned = PlanNamed("buffer-pool", document);
      if (item.contains("unsafe_pair")) {
        ExpectUpstreamsRingRaces(planned, item);
        expected.erase("fills");
      }
      ExpectSameRing(planned, expected);
    }
  }
}

}  // namespace
}  // namespace memreuse::ge
