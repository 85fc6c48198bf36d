// Walks the listed order with the set of live ranges in force, and holds each write against it.
#include <algorithm>
#include <optional>

#include "checker/analysis/in_place.h"
#include "checker/analysis/interference.h"
#include "checker/analysis/max_tree.h"
#include "checker/rules/clash_findings.h"
#include "checker/rules/sharing.h"
#include "checker/rules/zeroed.h"
#include "checker/support/radix_sort.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

class OverlapSweep {
 public:
  OverlapSweep(const CheckContext& context, FreeOffsets& free_offsets, Findings& findings)
      : context_(context),
        live_ranges_(context.analysis.liveness().live_ranges),
        free_offsets_(free_offsets),
        findings_(findings),
        in_force_(live_ranges_.size()) {
    SortByAddress();
  }

  Overlaps Run() && {
    std::vector<Moment> starts;
    std::vector<Moment> ends;
    starts.reserve(claims_.size());
    ends.reserve(claims_.size());
    std::vector<std::uint32_t> claim_of(live_ranges_.size(), kNoClaim);
    for (std::uint32_t i = 0; i < claims_.size(); ++i) claim_of[claims_[i].live_range] = i;
    for (std::uint32_t i = 0; i < live_ranges_.size(); ++i) {
      if (claim_of[i] == kNoClaim) continue;
      // A live range that resumes at a step is in force before that step's writes.
      starts.push_back(
          {live_ranges_[i].steps.first * 2 + (live_ranges_[i].written ? 1 : 0), claim_of[i]});
      ends.push_back({live_ranges_[i].steps.end * 2, claim_of[i]});
      if (live_ranges_[i].declared && !declared_) declared_.emplace(claims_.size());
    }
    RadixSort(starts, [](const Moment& moment) { return moment.half_step; });
    RadixSort(ends, [](const Moment& moment) { return moment.half_step; });

    auto end = ends.begin();
    for (auto start = starts.begin(); start != starts.end(); ++start) {
      // Time goes through the addresses at random, so each step would otherwise wait for memory.
      constexpr std::ptrdiff_t kAhead = 16;
      if (starts.end() - start > kAhead) {
        __builtin_prefetch(&claims_[start[kAhead].claim]);
        in_force_.Prefetch(start[kAhead].claim);
      }
      for (; end->half_step <= start->half_step; ++end) {
        if (ends.end() - end > kAhead) in_force_.Prefetch(end[kAhead].claim);
        in_force_.Set(end->claim, 0);
        if (declared_) declared_->Set(end->claim, 0);
      }
      Open(start->claim);
      if (result_.pairs.size() + dirtied_.size() >= context_.MaxClashPairs() ||
          clashes_ >= context_.MaxClashWork()) {
        result_.complete = false;
        findings_.MarkAtLeast(Rule::kOverlap);
        findings_.MarkAtLeast(Rule::kZeroDirtied);
        break;
      }
    }
    findings_.Spend(clashes_);
    return std::move(result_);
  }

 private:
  static constexpr std::uint32_t kNoClaim = UINT32_MAX;
  struct Claim {
    ByteRange bytes;
    std::uint32_t space = 0;
    std::uint32_t live_range = 0;
    // The claims of its space that start below its end.
    std::uint32_t first_candidate = 0;
    std::uint32_t end_candidate = 0;
  };
  struct Moment {
    Step half_step = 0;
    std::uint32_t claim = 0;
  };

  void SortByAddress() {
    const std::vector<bool> shared = context_.SharedStorages();
    claims_.reserve(live_ranges_.size());
    for (std::uint32_t i = 0; i < live_ranges_.size(); ++i) {
      if (!shared[live_ranges_[i].storage]) continue;
      const Extent extent = context_.ExtentOf(live_ranges_[i].storage, live_ranges_[i].bytes);
      claims_.push_back({extent.bytes, extent.space, i});
    }
    RadixSort(claims_, [](const Claim& claim) { return claim.bytes.begin; });
    RadixSort(claims_, [](const Claim& claim) { return claim.space; });
    for (auto first = claims_.begin(); first != claims_.end();) {
      const auto end =
          std::ranges::upper_bound(first, claims_.end(), first->space, {}, &Claim::space);
      FindCandidates(first - claims_.begin(), end - claims_.begin());
      first = end;
    }
  }

  // For the claims [first, end), which are one space's.
  void FindCandidates(std::uint32_t first, std::uint32_t end) {
    // Plans reuse offsets, so there are far fewer of those to search than there are claims.
    std::vector<Bytes> offsets;
    std::vector<std::uint32_t> first_at;
    for (std::uint32_t i = first; i < end; ++i) {
      if (i > first && claims_[i].bytes.begin == offsets.back()) continue;
      offsets.push_back(claims_[i].bytes.begin);
      first_at.push_back(i);
    }
    first_at.push_back(end);
    for (Claim& claim : std::span(claims_).subspan(first, end - first)) {
      std::size_t below = 0;  // A binary search with no branch to mispredict.
      for (std::size_t count = offsets.size(); count > 1; count -= count / 2) {
        below += offsets[below + count / 2] < claim.bytes.end ? count / 2 : 0;
      }
      claim.first_candidate = first;
      claim.end_candidate = first_at[below + 1];
    }
  }

  void Open(std::uint32_t index) {
    const Claim& claim = claims_[index];
    const LiveRange& live_range = live_ranges_[claim.live_range];
    if (live_range.written || declared_) {
      (live_range.written ? in_force_ : *declared_)
          .ForEachAbove(claim.first_candidate, claim.end_candidate, claim.bytes.begin,
                        [&](std::size_t other) { Judge(claim, claims_[other]); });
    }
    in_force_.Set(index, claim.bytes.end);
    if (declared_ && live_range.declared) declared_->Set(index, claim.bytes.end);
  }

  Permission PermissionOf(const Claim& writer, const Claim& victim) const {
    const LiveRange& written = live_ranges_[writer.live_range];
    const LiveRange& held = live_ranges_[victim.live_range];
    const Bytes window =
        victim.bytes.begin - held.bytes.begin + context_.analysis.WindowStart(held);
    return PermissionToOverwrite(
        context_.analysis, written, held,
        static_cast<std::int64_t>(window - (writer.bytes.begin - written.bytes.begin)));
  }

  void Judge(const Claim& opening, const Claim& held) {
    const LiveRange* writer = &live_ranges_[opening.live_range];
    const LiveRange* victim = &live_ranges_[held.live_range];
    if (writer->storage == victim->storage || !Clobbers(*writer, *victim)) return;
    if (victim->zeroed) {
      ++clashes_;
      if (!dirtied_.Insert(writer->storage, victim->storage)) return;
      return findings_.Add(Rule::kZeroDirtied, [&] {
        return ExplainDirtiedZeros(context_, *writer, *victim, free_offsets_);
      });
    }
    Permission permission = PermissionOf(opening, held);
    if (permission == Permission::kNone && victim->steps.first == writer->steps.first) {
      permission = PermissionOf(held, opening);
      if (permission != Permission::kNone) std::swap(writer, victim);
    }
    if (permission == Permission::kProven) {
      const bool pieces = writer->piece || victim->piece;
      if (!pieces || in_place_pieces_.Insert(writer->storage, victim->storage))
        ++result_.in_place_pairs;
    } else if (permission != Permission::kNone) {
      if (!unproven_.Insert(writer->storage, victim->storage)) return;
      findings_.Add(Rule::kUnverified,
                    [&] { return ExplainUnprovenSharing(context_, *writer, *victim, permission); });
    } else {
      ++clashes_;
      if (!result_.pairs.Insert(writer->storage, victim->storage)) return;
      findings_.Add(Rule::kOverlap,
                    [&] { return ExplainOverlap(context_, *writer, *victim, free_offsets_); });
    }
  }

  const CheckContext& context_;
  const std::vector<LiveRange>& live_ranges_;
  FreeOffsets& free_offsets_;
  Findings& findings_;
  std::vector<Claim> claims_;        // By space, then address.
  MaxTree in_force_;                 // The end of each claim that is in force.
  std::optional<MaxTree> declared_;  // The same for declared ones, if there are any.
  std::uint64_t clashes_ = 0;
  PairSet unproven_;
  PairSet dirtied_;
  PairSet in_place_pieces_;
  Overlaps result_;
};

void CheckSharing(const CheckContext& context, Findings& findings) {
  FreeOffsets free_offsets(context);
  const Overlaps overlaps = OverlapSweep(context, free_offsets, findings).Run();
  CheckRaces(context, overlaps, free_offsets, findings);
  if (overlaps.in_place_pairs == 0) return;
  findings.Assume("The plan uses " +
                  FormatCount(overlaps.in_place_pairs, "declared in-place permission") +
                  " (may_overwrite), taken on trust.");
}

}  // namespace

RuleDefinition OverlapRule() {
  return {.rule = Rule::kOverlap,
          .summary = "a write lands on bytes that are still needed",
          .explanation =
              "With the kernels run one by one in the listed order, through any arm and any number "
              "of trips, a kernel writes an output or a workspace onto bytes that a later kernel, "
              "the same kernel or the caller still needs. An output may cover an input of its own "
              "kernel only if it lists it in \"may_overwrite\", is its last reader, and starts at "
              "exactly its address or, with a \"lead\", at least that far below it.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "b", "size": 64}],
  "kernels": [{"id": "conv", "outputs": ["a"]},
              {"id": "pool", "inputs": ["a"], "outputs": ["b"]},
              {"id": "add", "inputs": ["a", "b"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 32}]}})",
          .check = CheckSharing};
}

}  // namespace memreuse
