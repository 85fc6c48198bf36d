// Random plans near the edge between safe and unsafe.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "checker/model/document.h"
#include "tests/simulator/dice.h"
#include "tests/simulator/random_graph.h"
#include "tests/simulator/simulator.h"

namespace memreuse::simulator {

struct Trial {
  Document document;
  std::optional<Bytes> budget;  // For every arena.
  Simulation expected;
};

// A few plans for one random graph; over many seeds a third to a half are safe. Each is one small
// change from the last safe one, such as a tensor moved onto another's last byte or a sync taken
// away, so they grow tighter. Now and then the graph itself has a fault. A few changes would leave
// most of a large graph sharing nothing, so its plans start from a first-fit packing.
std::vector<Trial> RandomTrials(std::uint64_t seed, const Features& features = {});

// With a plan that meets the constraints and shares only what they demand.
Document WithoutReuse(Document document);

// A sync that points forwards, without an event; none if the dice pick no such pair.
std::optional<Sync> RandomSync(const Graph& graph, Dice& dice);

// The `contiguous` or `same_address` group that holds the tensor, else the tensor alone.
std::vector<TensorId> GroupOf(const Graph& graph, TensorId tensor);

}  // namespace memreuse::simulator
