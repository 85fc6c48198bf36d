#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <string_view>
#include <utility>

#include "checker/support/input_error.h"
#include "tests/checker/simulation/comparison.h"
#include "tests/simulator/random_keys.h"
#include "tests/simulator/random_plan.h"

namespace memreuse::simulator {
namespace {

// How many documents have each outcome and each feature.
class Census {
 public:
  void Add(const Trial& trial) {
    const Graph& graph = trial.document.graph;
    ++documents_;
    safe_ += trial.expected.safe() ? 1 : 0;
    for (const Rule rule : trial.expected.broken) ++counts_[std::string(RuleName(rule))];
    const auto note = [&](const char* feature, const auto& items, const auto& test) {
      counts_[std::string("with ") + feature] += std::ranges::any_of(items, test) ? 1 : 0;
    };
    if (trial.expected.every_interleaving) ++counts_["in every interleaving"];
    if (!trial.expected.open.empty()) ++counts_["with rules left open"];
    if (graph.kernels.size() > 30) ++counts_["with over 30 kernels"];
    note("streams", graph.kernels, [](const Kernel& k) { return k.stream > 0; });
    note("opaque", graph.kernels, &Kernel::opaque);
    note("loops", graph.regions, [](const Region& r) { return r.kind == RegionKind::kLoop; });
    note("branches", graph.regions, [](const Region& r) { return r.kind == RegionKind::kBranch; });
    note("carries", graph.regions, [](const Region& r) { return !r.carries.empty(); });
    note("views", graph.tensors, &Tensor::IsView);
    note("refs", graph.tensors, &Tensor::IsRef);
    note("containers", graph.tensors, &Tensor::container);
    note("choices", graph.tensors, [](const Tensor& t) { return static_cast<bool>(t.choice); });
    note("live", graph.tensors, [](const Tensor& t) { return static_cast<bool>(t.live); });
    note("in-place", graph.tensors, [](const Tensor& t) { return !t.may_overwrite.empty(); });
  }

  std::uint64_t documents() const { return documents_; }

  void Print() const {
    std::cout << documents_ << " documents, " << safe_ << " safe";
    for (const auto& [name, count] : counts_) std::cout << "; " << name << ' ' << count;
    std::cout << '\n';
  }

  // These guard the generator: agreement on plans that are all alike would show little.
  void ExpectBothVerdicts() const {
    EXPECT_GT(safe_, documents_ / 5);
    EXPECT_GT(documents_ - safe_, documents_ / 5);
  }
  void ExpectTried(const std::string& name) { EXPECT_GT(counts_[name], 0U) << name; }
  void ExpectEverythingWasTried() {
    for (const Rule rule : kSimulatedRules) {
      if (rule != Rule::kZeroDirtied) ExpectTried(std::string(RuleName(rule)));  // It needs a key.
    }
    for (const auto& [name, count] : counts_) ExpectTried(name);
  }

 private:
  std::uint64_t documents_ = 0;
  std::uint64_t safe_ = 0;
  std::map<std::string, std::uint64_t> counts_;
};

Census ExpectAgreement(std::uint64_t documents, const Features& features) {
  constexpr int kShownOfEachKind = 3;
  Census census;
  std::map<std::string, int> disagreements;
  for (std::uint64_t seed = FirstSeed(); census.documents() < documents; ++seed) {
    std::string last_kind;
    for (const Trial& trial : RandomTrials(seed, features)) {
      census.Add(trial);
      try {
        const std::string kind =
            Disagreement(trial.expected, AskChecker(trial.document, trial.budget));
        if (kind.empty() || kind == std::exchange(last_kind, kind)) continue;
        if (++disagreements[kind] > kShownOfEachKind) continue;
        ADD_FAILURE() << "seed " << seed << ", " << kind << '\n'
                      << Shrunk(trial.document, trial.budget);
      } catch (const InputError& error) {
        if (++disagreements["refused"] > kShownOfEachKind) continue;
        ADD_FAILURE() << "seed " << seed << ": " << error.what() << '\n' << AsJson(trial.document);
      }
    }
  }
  for (const auto& [kind, count] : disagreements) ADD_FAILURE() << count << " times " << kind;
  census.Print();
  census.ExpectBothVerdicts();
  return census;
}

TEST(Simulation, CheckerBreaksTheSameRulesOnRandomDocuments) {
  ExpectAgreement(DocumentCount(), {}).ExpectEverythingWasTried();
}

TEST(Simulation, CheckerBreaksTheSameRulesWithKernelKeys) {
  ExpectAgreement(DocumentCount(), kGraphsWithKeys).ExpectTried("zero-dirtied");
}

TEST(Simulation, CheckerBreaksTheSameRulesOnLargeDocumentsWithKernelKeys) {
  ExpectAgreement(DocumentCount() / 50, kLargeGraphsWithKeys).ExpectTried("race");
}

// Agreement on a key would show little if the verdict were the same without it.
TEST(Simulation, EachKernelKeyDecidesSomeVerdicts) {
  struct Tally {
    std::uint64_t present = 0;
    std::uint64_t passes = 0;  // Only with the key.
    std::uint64_t fails = 0;
  };
  std::map<std::string_view, Tally> tallies;
  std::uint64_t count = 0;
  for (std::uint64_t seed = FirstSeed(); count < DocumentCount() / 2; ++seed) {
    for (const Trial& trial : RandomTrials(seed, kGraphsWithKeys)) {
      ++count;
      for (const Key& key : kKernelKeys) {
        Document without = trial.document;
        Tally& tally = tallies[key.name];
        if (!key.remove(without)) continue;
        ++tally.present;
        if (Simulate(without, trial.budget).safe() == trial.expected.safe()) continue;
        ++(trial.expected.safe() ? tally.passes : tally.fails);
      }
    }
  }
  for (const auto& [name, tally] : tallies) {
    std::cout << name << " is in " << tally.present << " of " << count << " documents, and makes "
              << tally.passes << " pass and " << tally.fails << " fail\n";
    EXPECT_GT(tally.passes + tally.fails, 0U) << name;
  }
}

TEST(Simulation, CheckerBreaksTheSameRulesOnLargeRandomDocuments) {
  Census census = ExpectAgreement(DocumentCount() / 30, kLargeGraphs);
  for (const char* name :
       {"overlap", "race", "with streams", "with loops", "with branches", "with over 30 kernels"}) {
    census.ExpectTried(name);
  }
}

// Large documents get the cheaper schedules, so see that those miss nothing where we can afford
// both.
TEST(Simulation, DelayingOneKernelFindsWhatEveryScheduleFinds) {
  std::uint64_t count = 0;
  for (std::uint64_t seed = FirstSeed(); count < DocumentCount() / 10; ++seed) {
    for (const Trial& trial : RandomTrials(seed, {.kernel_keys = seed % 4 != 0})) {
      ++count;
      const Simulation delayed = Simulate(trial.document, trial.budget, Schedules::kOneDelayed);
      ASSERT_EQ(Names(delayed.broken), Names(trial.expected.broken)) << AsJson(trial.document);
      ASSERT_EQ(delayed.clashes, trial.expected.clashes) << AsJson(trial.document);
    }
  }
}

}  // namespace
}  // namespace memreuse::simulator
