// The orders in which some launches may start and finish, given what each waits for.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "tests/simulator/simulator.h"

namespace memreuse::simulator {

enum Phase : char { kWaiting, kRunning, kDone };
using Phases = std::vector<Phase>;                    // By launch.
using Waits = std::vector<std::vector<std::size_t>>;  // By launch: earlier ones that must be done.

// Is told that `launch` is about to start or, if it is running, to finish.
using MoveVisitor = std::function<void(std::size_t launch, const Phases& phases)>;

// Whether it went through every interleaving.
bool VisitMoves(const Waits& waits, Schedules schedules, const MoveVisitor& visit);

}  // namespace memreuse::simulator
