// A race is a write that nothing orders with an access to another storage on the same bytes.
//
// A write need only be held against the tenants that it displaces: if each of those came after all
// before it, order is transitive. That settles the verdict. Only where it fails is the history
// below searched, so that each racing pair is named.
#include <algorithm>
#include <unordered_map>

#include "checker/rules/clash_text.h"
#include "checker/rules/families.h"
#include "checker/rules/tenancy.h"

namespace memreuse {
namespace {

class RaceSearch {
 public:
  RaceSearch(const CheckContext& context, const Overlaps& overlaps, FreeOffsets& free_offsets,
             Findings& findings)
      : context_(context),
        order_(context.analysis.order()),
        overlaps_(overlaps),
        free_offsets_(free_offsets),
        findings_(findings),
        tenancy_(context),
        suspect_(tenancy_.tenants().size()) {}

  void Run() {
    AskAboutDisplaced();
    const std::vector<Tenant>& tenants = tenancy_.tenants();
    auto known = known_races_.begin();
    const std::uint64_t searched = order_.search_work();
    for (TenantId id = 0; id < tenants.size(); ++id) {
      if (tenants[id].write == nullptr) continue;
      for (; known != known_races_.end() && known->tenant == id; ++known)
        Report(*tenants[id].write, *known->use);
      if (!suspect_[id] &&
          std::ranges::none_of(tenancy_.Displaced(id), [this](const Holding& below) {
            return HidesSomething(below.tenant);
          })) {
        continue;
      }
      const bool spent = work_ + order_.search_work() - searched > kMaxClashWork ||
                         pairs_.size() >= std::max(kMaxClashPairs, context_.options.max_findings);
      if (spent && findings_.HasErrors()) {
        findings_.MarkAtLeast(Rule::kRace);
      } else {
        SearchBelow(id);
      }
    }
  }

 private:
  struct TenantUse {
    TenantId tenant = 0;
    const Access* use = nullptr;
  };

  // Asks, in batches, whether each displaced tenant was done with before the write.
  void AskAboutDisplaced() {
    constexpr std::size_t kBatch = 1 << 22;
    std::vector<Edge> questions;
    std::vector<TenantUse> askers;
    const auto ask = [&] {
      const std::vector<bool> ordered = order_.AreOrdered(questions);
      for (std::size_t i = 0; i < ordered.size(); ++i) {
        if (ordered[i]) continue;
        suspect_[askers[i].tenant] = true;
        if (questions[i].from < questions[i].to && known_races_.size() < kMaxClashWork)
          known_races_.push_back(askers[i]);
      }
      questions.clear();
      askers.clear();
    };
    const std::vector<Tenant>& tenants = tenancy_.tenants();
    for (TenantId id = 0; id < tenants.size(); ++id) {
      if (tenants[id].write == nullptr) continue;
      const KernelId write = tenants[id].write->kernel;
      for (const Holding& below : tenancy_.Displaced(id)) {
        tenancy_.ForEachLastUse(below, [&](const Access& use) {
          if (use.kernel == write || (!order_.wide() && order_.Before(use.kernel, write))) return;
          questions.push_back({use.kernel, write});
          askers.push_back({id, &use});
        });
        if (questions.size() >= kBatch) ask();
      }
    }
    ask();
  }

  // Whether a write that comes after this tenant may still not come after those below it.
  bool HidesSomething(TenantId id) const {
    if (tenancy_.tenants()[id].write == nullptr) return !tenancy_.Displaced(id).empty();
    return unfinished_.contains(id);
  }

  void SearchBelow(TenantId id) {
    const Access& write = *tenancy_.tenants()[id].write;
    std::vector<Holding> unfinished;
    std::vector<Holding> pending(tenancy_.Displaced(id).rbegin(), tenancy_.Displaced(id).rend());
    const auto for_each_within = [this](std::span<const Holding> holdings, ByteRange bytes,
                                        auto visit) {
      work_ += holdings.size();
      for (const Holding& holding : holdings) {
        const ByteRange common = Intersect(holding.bytes, bytes);
        if (!common.empty()) visit(Holding{holding.tenant, common});
      }
    };
    const auto hold_against = [&](const Holding& holding) {
      if (!IsFinishedBefore(holding, write)) unfinished.push_back(holding);
    };
    while (!pending.empty()) {
      const Holding holding = pending.back();
      pending.pop_back();
      hold_against(holding);
      const Access* earlier = tenancy_.tenants()[holding.tenant].write;
      if (earlier == nullptr ||
          !(earlier->kernel == write.kernel || order_.Before(earlier->kernel, write.kernel))) {
        for_each_within(tenancy_.Displaced(holding.tenant), holding.bytes,
                        [&](const Holding& below) { pending.push_back(below); });
      } else if (const auto left = unfinished_.find(holding.tenant); left != unfinished_.end()) {
        for_each_within(left->second, holding.bytes, hold_against);
      }
    }
    constexpr std::uint64_t kKeepingCost = 4;
    work_ += unfinished.size() * kKeepingCost;
    if (!unfinished.empty()) unfinished_[id] = std::move(unfinished);
  }

  // Reports each use that races with the write.
  bool IsFinishedBefore(const Holding& holding, const Access& write) {
    bool finished = true;
    tenancy_.ForEachLastUse(holding, [&](const Access& use) {
      ++work_;
      if (use.kernel == write.kernel || order_.Before(use.kernel, write.kernel)) return;
      finished = false;
      if (!IsSettled(write, use) && !order_.Before(write.kernel, use.kernel)) Report(write, use);
    });
    return finished;
  }

  // Whether this pair has a finding already, or belongs to `overlap`.
  bool IsSettled(const Access& write, const Access& use) const {
    if (write.storage == use.storage || pairs_.Contains(write.storage, use.storage) ||
        overlaps_.pairs.Contains(write.storage, use.storage)) {
      return true;
    }
    return !overlaps_.complete &&
           std::ranges::any_of(context_.analysis.LiveRangesOf(use.storage),
                               [&](const LiveRange& live_range) {
                                 return live_range.steps.first <= write.kernel &&
                                        write.kernel < live_range.steps.end;
                               });
  }

  void Report(const Access& write, const Access& use) {
    if (IsSettled(write, use)) return;
    pairs_.Insert(write.storage, use.storage);
    findings_.Add(Rule::kRace, [&] { return ExplainRace(context_, write, use, free_offsets_); });
  }

  const CheckContext& context_;
  const Order& order_;
  const Overlaps& overlaps_;
  FreeOffsets& free_offsets_;
  Findings& findings_;
  const Tenancy tenancy_;
  std::vector<bool> suspect_;  // It displaces a tenant that may not be done with.
  std::vector<TenantUse> known_races_;
  // For a tenant, all below it that may not be done with when it is written.
  std::unordered_map<TenantId, std::vector<Holding>> unfinished_;
  PairSet pairs_;
  std::uint64_t work_ = 0;
};

}  // namespace

void CheckRaces(const CheckContext& context, const Overlaps& overlaps, FreeOffsets& free_offsets,
                Findings& findings) {
  if (context.analysis.order().sequential()) return;
  RaceSearch(context, overlaps, free_offsets, findings).Run();
}

}  // namespace memreuse
