#include "server/history/coverage.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/history/lineage.h"

namespace memreuse::history {
namespace {

// A commit, or a run that has none.
using CommitKey = std::pair<std::string, RunId>;

CommitKey KeyOf(RunId run, const std::string& commit) { return {commit, commit.empty() ? run : 0}; }

// The regressions of a series that start from one baseline size, and which of them precede which.
// One that lies in another's chain of baselines has been undone, since the size is back.
class Growths {
 public:
  Growths(RunRepository& repository, SeriesId series, Bytes baseline_size,
          const std::vector<Acceptance>& acceptances)
      : repository_(repository), all_(repository.RegressionsFrom(series, baseline_size)) {
    for (const StoredRegression& stored : all_) {
      at_commit_[KeyOf(stored.run, stored.commit)].push_back(&stored);
      earliest_ = std::min(earliest_, stored.corrected_time);
    }
    // An accepted commit counts as one of them even if a late ancestor has changed its baseline.
    for (const Acceptance& acceptance : acceptances) {
      if (!acceptance.amount || acceptance.amount->baseline_size != baseline_size) continue;
      at_commit_.try_emplace(KeyOf(acceptance.run, acceptance.commit));
      if (const RunPlace* place = Place(acceptance.run)) {
        earliest_ = std::min(earliest_, place->corrected_time);
      }
    }
  }

  const std::vector<StoredRegression>& all() const { return all_; }

  // Whether `stored` is the growth that was accepted, and not one before or after it was undone.
  bool IsSameOccurrence(const Acceptance& acceptance, const StoredRegression& stored) {
    const Origin& origin = OriginOf(acceptance);
    const CommitKey key = KeyOf(stored.run, stored.commit);
    if (key == origin.commit) return true;
    if (origin.undone.contains(key)) return false;
    if (origin.mended && *origin.mended < stored.corrected_time) return false;
    for (const RunPlace* above : Above(stored.run)) {
      if (origin.current.contains(KeyOf(above->id, above->commit))) return false;
    }
    return true;
  }

 private:
  // An acceptance's place among the growths that it includes.
  struct Origin {
    CommitKey commit;                 // Where the blame for what was accepted lies.
    std::set<CommitKey> undone;       // In that commit's chain of baselines.
    std::set<CommitKey> current;      // Not over by that commit's time.
    std::optional<Timestamp> mended;  // Its first mend: at that commit, or on the default branch.
  };

  const RunPlace* Place(RunId run) {
    auto found = places_.find(run);
    if (found == places_.end()) found = places_.emplace(run, repository_.FindPlace(run)).first;
    return found->second ? &*found->second : nullptr;
  }

  // The nearest run in the chain of baselines whose commit has one of the growths.
  const RunPlace* NearestAbove(RunId run) {
    std::vector<RunId> path;
    const RunPlace* nearest = nullptr;
    for (const RunPlace* at = Place(run); at != nullptr && std::ssize(path) < kMaxWalk;) {
      if (const auto known = nearest_above_.find(at->id); known != nearest_above_.end()) {
        nearest = known->second;
        break;
      }
      path.push_back(at->id);
      at = at->baseline && at->corrected_time >= earliest_ ? Place(*at->baseline) : nullptr;
      if (at != nullptr && at_commit_.contains(KeyOf(at->id, at->commit))) {
        nearest = at;
        break;
      }
    }
    for (const RunId passed : path) nearest_above_[passed] = nearest;
    return nearest;
  }

  // All such runs, nearest first. The bound ends a chain that contradictory uploads closed.
  const std::vector<const RunPlace*>& Above(RunId run) {
    const auto [entry, fresh] = above_.try_emplace(run);
    std::vector<const RunPlace*>& chain = entry->second;
    for (const RunPlace* at = fresh ? NearestAbove(run) : nullptr;
         at != nullptr && chain.size() < at_commit_.size(); at = NearestAbove(at->id)) {
      chain.push_back(at);
    }
    return chain;
  }

  static bool Matches(const Acceptance& acceptance, const StoredRegression& stored) {
    Amount growth = AmountOf(stored.regression).value();
    growth.budget.reset();
    return acceptance.amount.value().Includes(growth);
  }

  // At the commit where it was given, or at the late ancestor that has taken over the blame.
  const StoredRegression* BlameOf(const Acceptance& acceptance) {
    std::vector<CommitKey> commits = {KeyOf(acceptance.run, acceptance.commit)};
    for (const RunPlace* above : Above(acceptance.run)) {
      commits.push_back(KeyOf(above->id, above->commit));
    }
    for (const CommitKey& commit : commits) {
      const auto found = at_commit_.find(commit);
      if (found == at_commit_.end()) continue;
      for (const StoredRegression* stored : found->second) {
        if (Matches(acceptance, *stored)) return stored;
      }
    }
    return nullptr;
  }

  const Origin& OriginOf(const Acceptance& acceptance) {
    const auto [entry, fresh] = origins_.try_emplace(acceptance.id);
    Origin& origin = entry->second;
    if (!fresh) return origin;
    origin.current.insert(KeyOf(acceptance.run, acceptance.commit));
    Timestamp time = acceptance.approval.time;
    if (const StoredRegression* blame = BlameOf(acceptance)) {
      origin.commit = KeyOf(blame->run, blame->commit);
      time = blame->time;
      for (const RunPlace* above : Above(blame->run)) {
        origin.undone.insert(KeyOf(above->id, above->commit));
      }
    }
    for (const StoredRegression& stored : all_) {
      if (Matches(acceptance, stored)) AddIfCurrent(stored, time, origin);
    }
    return origin;
  }

  void AddIfCurrent(const StoredRegression& stored, Timestamp since, Origin& origin) {
    const CommitKey key = KeyOf(stored.run, stored.commit);
    const RunPlace* mend = stored.resolved_by ? Place(*stored.resolved_by) : nullptr;
    const bool own = key == origin.commit;
    if (!own && (origin.undone.contains(key) || (mend != nullptr && mend->time < since))) return;
    origin.current.insert(key);
    // What someone tried and took back on a branch of their own ends nothing for others.
    if (mend != nullptr && (own || stored.branch == repository_.DefaultBranch())) {
      origin.mended = std::min(mend->corrected_time, origin.mended.value_or(INT64_MAX));
    }
  }

  RunRepository& repository_;
  std::vector<StoredRegression> all_;
  std::map<CommitKey, std::vector<const StoredRegression*>> at_commit_;
  Timestamp earliest_ = INT64_MAX;
  std::map<RunId, std::optional<RunPlace>> places_;
  std::map<RunId, const RunPlace*> nearest_above_;
  std::map<RunId, std::vector<const RunPlace*>> above_;
  std::map<AcceptanceId, Origin> origins_;
};

bool Holds(const Acceptance& acceptance, const StoredRegression& stored, Growths& growths) {
  if (!acceptance.amount) return acceptance.run == stored.run;
  const Amount amount = AmountOf(stored.regression).value();
  if (!acceptance.amount->Includes(amount)) return false;
  if (acceptance.branch == stored.branch &&
      SameCommit(acceptance.run, acceptance.commit, stored.run, stored.commit)) {
    return true;
  }
  return acceptance.amount->baseline_size == amount.baseline_size &&
         stored.corrected_time <= acceptance.expires.value_or(INT64_MAX) &&
         growths.IsSameOccurrence(acceptance, stored);
}

void CoverGrowths(RunRepository& repository, SeriesId series, const std::set<Bytes>& baseline_sizes,
                  const std::vector<Acceptance>& acceptances) {
  if (acceptances.empty()) return;
  for (const Bytes baseline_size : baseline_sizes) {
    Growths growths(repository, series, baseline_size, acceptances);
    for (const StoredRegression& stored : growths.all()) {
      std::vector<Cover> covers;
      for (const Acceptance& acceptance : acceptances) {
        if (!Holds(acceptance, stored, growths)) continue;
        covers.push_back({acceptance.id, acceptance.WithdrawnAt(stored.run, stored.commit)});
      }
      repository.SetCoverage(stored, covers);
    }
  }
}

}  // namespace

void UpdateCoverage(RunRepository& repository, SeriesId series,
                    const std::set<Bytes>& baseline_sizes) {
  CoverGrowths(repository, series, baseline_sizes, repository.AcceptancesOf(series));
}

void UpdateCoverage(RunRepository& repository, SeriesId series) {
  const std::vector<Acceptance> acceptances = repository.AcceptancesOf(series);
  std::set<Bytes> sizes;
  for (const Acceptance& acceptance : acceptances) {
    if (acceptance.amount) sizes.insert(acceptance.amount->baseline_size);
    for (const StoredRegression& stored :
         acceptance.commit.empty() ? repository.RegressionsOf(acceptance.run)
                                   : repository.RegressionsAt(series, acceptance.commit)) {
      if (stored.regression.baseline_size) sizes.insert(*stored.regression.baseline_size);
    }
  }
  CoverGrowths(repository, series, sizes, acceptances);
}

void ExpireAcceptancesOf(RunRepository& repository, const Run& run) {
  for (const Acceptance& acceptance : repository.AcceptancesBearingOn(run.id)) {
    if (acceptance.expires) continue;
    repository.SetExpiry(acceptance.id, repository.LatestCorrectedTime(run.series));
  }
}

}  // namespace memreuse::history
