#include "server/api/plan_cache.h"

#include <algorithm>

#include "server/api/json_input.h"
#include "server/api/thread_pool.h"

namespace memreuse::api {
namespace {

constexpr std::size_t kCachedPlans = 2;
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
  found->expiry = std::chrono::steady_clock::now() + kCacheTime;
  entries_.splice(entries_.end(), entries_, found);
  return found->plan;
}

std::shared_ptr<const CheckedPlan> PlanCache::Get(store::ResultId result) {
  if (auto plan = Find(result)) return plan;
  StoredDocument stored = LoadStoredDocument(store_, result);
  std::shared_ptr<const CheckedPlan> plan = CheckInput(std::move(stored.input), stored.options);
  const std::lock_guard guard(mutex_);
  entries_.push_back({result, plan, std::chrono::steady_clock::now() + kCacheTime});
  wake_.notify_one();
  return plan;
}

void PlanCache::Sweep() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    if (entries_.empty()) {
      wake_.wait(lock);
    } else if (const auto expiry = entries_.front().expiry;
               entries_.size() <= kCachedPlans && std::chrono::steady_clock::now() < expiry) {
      wake_.wait_until(lock, expiry);
    } else {
      std::shared_ptr<const CheckedPlan> dropped = std::move(entries_.front().plan);
      entries_.pop_front();
      const bool last = entries_.empty();
      lock.unlock();
      dropped.reset();
      if (last) ReleaseFreedMemory();
      lock.lock();
    }
  }
}

}  // namespace memreuse::api
