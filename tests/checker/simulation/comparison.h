// Holds the checker against the simulator.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "checker/model/document.h"
#include "tests/simulator/simulator.h"

namespace memreuse::simulator {

// MEMREUSE_SIMULATION_SEED, the first seed, and MEMREUSE_SIMULATION_COUNT, the small documents to
// try. The slower tests each try a fixed fraction of that.
std::uint64_t FirstSeed();
std::uint64_t DocumentCount();

// What Check() says, in the simulator's terms.
struct Answer : Simulation {
  bool bound_exceeds_size = false;  // It passes the plan, and calls some arena impossibly small.
};
Answer AskChecker(const Document& document, std::optional<Bytes> budget = std::nullopt);

// How the answers differ; empty if the two agree.
std::string Disagreement(const Simulation& simulated, const Answer& checked);

// The document as JSON, less every part that the two do not need to disagree as they do.
std::string Shrunk(const Document& document, std::optional<Bytes> budget);

std::string AsJson(const Document& document);

}  // namespace memreuse::simulator
