// What a finished search may claim, in the user's words.
#pragma once

#include <deque>

#include "checker/planners/planner.h"
#include "checker/planners/search/arena_model.h"
#include "checker/planners/search/search_state.h"

namespace memreuse::search {

// Fills in the status, `proven_optimal`, the reason, the tensors to blame, and a note for each
// arena on what is proven. There is a model and a state for each arena.
void GiveVerdict(const std::deque<ArenaModel>& models, const std::deque<SearchState>& states,
                 bool cancelled, PlanResult& result);

}  // namespace memreuse::search
