#include "server/api/admission.h"

#include "checker/support/work_scope.h"

namespace memreuse::api {
namespace {

// What the work was stopped at, if it did not finish.
std::optional<Cost> RunOnTrial(const CallPtr& call, bool may_search, const Action& work) {
  const WorkScope scope({.large_tables = false, .searches = may_search, .cancel = call->Cancel()});
  call->on_trial = true;
  try {
    work(call);
    return std::nullopt;
  } catch (const TooCostly& stopped) {
    return stopped.cost;
  }
}

void RunWithoutLimits(ThreadPool& pool, const CallPtr& call, const Action& work) {
  call->on_trial = false;
  Continue(pool, call, [work](const CallPtr& same) {
    const WorkScope scope({.cancel = same->Cancel()});
    Attempt(same, work);
    ReleaseFreedMemory();
  });
}

void TryInThisPool(const CallPtr& call, bool may_search, ThreadPool& large_pool,
                   const Action& work) {
  ThreadPools& pools = call->context.pools;
  const std::optional<Cost> cost = RunOnTrial(call, may_search, work);
  if (!cost) return;
  if (cost != Cost::kSearch) {
    return RunWithoutLimits(cost == Cost::kOutput ? pools.exports : large_pool, call, work);
  }
  Continue(pools.searches, call, [&large_pool, work](const CallPtr& same) {
    TryInThisPool(same, /*may_search=*/true, large_pool, work);
  });
}

}  // namespace

void RunByCost(const CallPtr& call, ThreadPool& large_pool, const Action& work) {
  TryInThisPool(call, /*may_search=*/false, large_pool, work);
}

void DeriveFrom(const CallPtr& call, std::initializer_list<std::optional<store::ResultId>> results,
                ThreadPool& likely_pool, const Action& work) {
  ThreadPools& pools = call->context.pools;
  for (const std::optional<store::ResultId>& result : results) {
    if (result && call->store().GetInputFacts(*result).unwrapped_size > ThreadPools::kLargeBytes) {
      return RunWithoutLimits(pools.large_reports, call, work);
    }
  }
  const bool may_search = &likely_pool == &pools.searches;
  Continue(likely_pool, call, [&pools, may_search, work](const CallPtr& same) {
    TryInThisPool(same, may_search, pools.large_reports, work);
  });
}

}  // namespace memreuse::api
