// Gives a random graph the keys for what kernels really do, and takes them away again.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "checker/model/document.h"
#include "tests/simulator/dice.h"
#include "tests/simulator/simulator.h"

namespace memreuse::simulator {

// A random part of the keys that the graph's builder does not set. `document` has placements.
void AddKernelKeys(Document& document, Dice& dice);

// Each of these returns false if it finds nothing to work on.
bool Fuse(Document& document, Dice& dice);
bool LoosenLoop(Graph& graph, Dice& dice);  // Makes it optional, or takes its barrier away.

std::optional<Sync> RandomNextTripSync(const Graph& graph, Dice& dice);
// A new sync between two kernels that did harm by running together.
std::optional<Sync> MissingSync(const Document& document, const Simulation& simulation, Dice& dice);

struct Key {
  std::string_view name;
  bool (*remove)(Document& document);  // Whether the document had it.
};
extern const std::array<Key, 8> kKernelKeys;

}  // namespace memreuse::simulator
