// The store keeps comparisons up to date piece by piece. Here random histories arrive in random
// order, lose runs and change tolerance, and the result must be what a plain search of the commit
// tree gives.
#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

#include "tests/server/history/scratch_store.h"

namespace memreuse::store {
namespace {

constexpr int kCommits = 18;

struct Commit {
  int parent = -1;
  Upload upload;
  std::optional<RunId> run;
};

class AnyOrder : public ScratchStore {
 protected:
  // Three branches, each a line, that fork from main. Where ancestors are sent, times are wrong.
  void Grow(std::mt19937& random, bool send_ancestors) {
    commits_.clear();
    std::map<std::string, int> tips;
    for (int i = 0; i < kCommits; ++i) {
      const std::string branch = i == 0 || random() % 2 == 0 ? "main" : random() % 2 ? "x" : "y";
      const int parent = i == 0 ? -1 : tips.emplace(branch, tips["main"]).first->second;
      tips[branch] = i;
      Upload upload{.commit = std::to_string(i),
                    .size = 100 + random() % 4 * 10,
                    .passed = random() % 4 != 0,
                    .branch = branch,
                    .time = send_ancestors ? random() % 4 : i};
      for (int up = parent; up >= 0 && send_ancestors; up = commits_[up].parent) {
        upload.ancestors.push_back(std::to_string(up));
      }
      commits_.push_back({parent, upload});
    }
  }

  int NearestEarlier(int i, bool passing, bool by_ancestry) const {
    const auto fits = [&](int j) {
      return commits_[j].run && (commits_[j].upload.passed || !passing);
    };
    if (by_ancestry) {
      int j = commits_[i].parent;
      while (j >= 0 && !fits(j)) j = commits_[j].parent;
      return j;
    }
    for (const std::string& branch : {commits_[i].upload.branch, std::string("main")}) {
      for (int j = i - 1; j >= 0; --j) {
        if (fits(j) && commits_[j].upload.branch == branch) return j;
      }
    }
    return -1;
  }

  int FirstMend(int i, Bytes allowed) const {
    for (int j = i + 1; j < kCommits; ++j) {
      const Upload& later = commits_[j].upload;
      if (commits_[j].run && later.branch == commits_[i].upload.branch && later.passed &&
          later.size <= allowed) {
        return j;
      }
    }
    return -1;
  }

  std::set<std::string> Expected(bool by_ancestry, Bytes tolerance) const {
    std::set<std::string> lines;
    for (int i = 0; i < kCommits; ++i) {
      if (!commits_[i].run) continue;
      const Upload& run = commits_[i].upload;
      const int baseline = NearestEarlier(i, /*passing=*/true, by_ancestry);
      const int previous = NearestEarlier(i, /*passing=*/false, by_ancestry);
      lines.insert(fmt::format("{} has baseline {}", i, baseline));
      if (!run.passed && (previous < 0 || commits_[previous].upload.passed)) {
        lines.insert(fmt::format("{} broke {} mended {}", i, previous, FirstMend(i, kMaxNumber)));
      }
      const Bytes allowed = baseline < 0 ? kMaxNumber : commits_[baseline].upload.size + tolerance;
      if (run.passed && run.size > allowed) {
        lines.insert(fmt::format("{} grew {} mended {}", i, baseline, FirstMend(i, allowed)));
      }
    }
    return lines;
  }

  std::set<std::string> Actual() {
    std::set<std::string> lines;
    for (const RunSummary& summary : store_.ListRuns({.history = {.project = project_}}).items) {
      const std::optional<history::Run>& baseline = summary.references.baseline;
      lines.insert(fmt::format("{} has baseline {}", summary.run.commit,
                               baseline ? baseline->commit : "-1"));
    }
    for (const RegressionEntry& entry : Regressions()) {
      lines.insert(fmt::format("{} {} {} mended {}", entry.commit,
                               RegressionKindName(entry.regression.kind),
                               entry.regression.against ? entry.against_commit : "-1",
                               entry.resolved_by ? entry.resolving_commit : "-1"));
    }
    return lines;
  }

  // No commit is listed before one that descends from it, and the counts are those of the lists.
  void ExpectListsAgree(bool by_ancestry) {
    std::set<int> listed;
    for (const RunSummary& summary : store_.ListRuns({.history = {.project = project_}}).items) {
      const int i = std::stoi(summary.run.commit);
      for (int up = commits_[i].parent; up >= 0 && by_ancestry; up = commits_[up].parent) {
        EXPECT_FALSE(listed.contains(up)) << up << " is listed as newer than " << i;
      }
      listed.insert(i);
    }
    const auto open = store_.ListRegressions(
        {.history = {.project = project_, .branch = "main"}, .state = RegressionState::kOpen});
    EXPECT_EQ(store_.GetProject(project_).open_regressions, open.items.size());
  }

  void Exercise(unsigned seed, bool by_ancestry) {
    std::mt19937 random(seed);
    project_ = std::to_string(seed);
    Grow(random, by_ancestry);
    Bytes tolerance = 0;
    for (int step = 0; step < 3 * kCommits; ++step) {
      Commit& commit = commits_[random() % kCommits];
      if (!commit.run) {
        commit.run = Add(commit.upload);
      } else if (random() % 3 == 0) {
        store_.DeleteRun(*std::exchange(commit.run, std::nullopt));
      } else if (random() % 4 == 0) {
        tolerance = random() % 3 * 10;
        Set({.tolerance_bytes = tolerance});
      } else {
        continue;
      }
      ASSERT_EQ(Actual(), Expected(by_ancestry, tolerance)) << "seed " << seed << ", step " << step;
      ExpectListsAgree(by_ancestry);
    }
  }

  std::vector<Commit> commits_;
};

constexpr unsigned kSeeds = 12;

TEST_F(AnyOrder, WithAncestors) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) Exercise(seed, true);
}

TEST_F(AnyOrder, WithTimesAlone) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) Exercise(seed, false);
}

}  // namespace
}  // namespace memreuse::store
