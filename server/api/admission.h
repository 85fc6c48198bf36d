// Finds the pool for work on a plan by what it turns out to cost. It starts on trial.
// At its first large table, search or long answer it is dropped, and begun again in a pool for
// such work. So a quick request waits only for others that are quick, and at most a quick
// request's work is lost each time.
#pragma once

#include <initializer_list>
#include <optional>

#include "server/api/call.h"

namespace memreuse::api {

// Starts on this thread. `work` may run up to three times, so it must change nothing, the call's
// body included, while `call.on_trial`. `large_pool` takes it if it needs much memory.
void RunByCost(const CallPtr& call, ThreadPool& large_pool, const Action& work);

// The same for work on stored results. It starts in `likely_pool`: that for reports, or for
// searches or exports where the request shows that it may well end up there.
void DeriveFrom(const CallPtr& call, std::initializer_list<std::optional<store::ResultId>> results,
                ThreadPool& likely_pool, const Action& work);

}  // namespace memreuse::api
