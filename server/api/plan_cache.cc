#include "server/api/plan_cache.h"

#include <algorithm>

#include "checker/support/work_scope.h"
#include "server/api/context.h"
#include "server/api/json_input.h"
#include "server/api/thread_pool.h"

namespace memreuse::api {
namespace {

constexpr std::ptrdiff_t kCachedLargePlans = 2;
constexpr std::ptrdiff_t kCachedSmallPlans = 8;
constexpr auto kCacheTime = std::chrono::minutes(1);

}  // namespace

StoredDocument LoadStoredDocument(const store::InputFacts& facts, std::string bytes) {
  RunOptions options = ReadRunOptions(facts.options);
  options.read.input_format = facts.format;
  return {Load({.bytes = std::move(bytes)}, options.read), options.ForCheck()};
}

StoredDocument LoadStoredDocument(store::Store& store, store::ResultId result) {
  return LoadStoredDocument(store.GetInputFacts(result), store::Unpack(store.GetInput(result)));
}

PlanCache::~PlanCache() {
  {
    const std::lock_guard guard(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  sweeper_.join();
}

std::shared_ptr<const CheckedPlan> PlanCache::Find(store::ResultId result) {
  const std::lock_guard guard(mutex_);
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& entry) { return entry.result == result; });
  if (found == entries_.end()) return nullptr;
  if (found->large) AnnounceLargeTable();
  found->expiry = std::chrono::steady_clock::now() + kCacheTime;
  entries_.splice(entries_.end(), entries_, found);
  return found->plan;
}

std::shared_ptr<const CheckedPlan> PlanCache::Get(store::ResultId result) {
  if (auto plan = Find(result)) return plan;
  const std::uint64_t large_tables = LargeTableCount();
  const store::InputFacts facts = store_.GetInputFacts(result);
  StoredDocument stored = LoadStoredDocument(facts, store::Unpack(store_.GetInput(result)));
  std::shared_ptr<const CheckedPlan> plan = CheckInput(std::move(stored.input), stored.options);
  const bool large =
      facts.unwrapped_size > ThreadPools::kLargeBytes || LargeTableCount() > large_tables;
  if (auto derived_meanwhile = Find(result)) return derived_meanwhile;
  const std::lock_guard guard(mutex_);
  entries_.push_back({result, plan, std::chrono::steady_clock::now() + kCacheTime, large});
  wake_.notify_one();
  return plan;
}

std::list<PlanCache::Entry>::iterator PlanCache::NextToDrop() {
  const auto now = std::chrono::steady_clock::now();
  return std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.expiry <= now || std::ranges::count(entries_, entry.large, &Entry::large) >
                                      (entry.large ? kCachedLargePlans : kCachedSmallPlans);
  });
}

void PlanCache::Sweep() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    if (entries_.empty()) {
      wake_.wait(lock);
    } else if (const auto next = NextToDrop(); next == entries_.end()) {
      const auto expiry = entries_.front().expiry;
      wake_.wait_until(lock, expiry);
    } else {
      std::shared_ptr<const CheckedPlan> dropped = std::move(next->plan);
      const bool large = next->large;
      entries_.erase(next);
      const bool last = entries_.empty();
      lock.unlock();
      dropped.reset();
      if (last || large) ReleaseFreedMemory();
      lock.lock();
    }
  }
}

}  // namespace memreuse::api
