#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <utility>

#include "checker/rules/rule_table.h"
#include "checker/support/input_error.h"
#include "tests/checker/simulation/comparison.h"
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

  void ExpectEverythingWasTried() {
    EXPECT_NEAR(static_cast<double>(safe_) / static_cast<double>(documents_), 0.5, 0.12);
    for (const RuleDefinition& definition : Rules()) {
      if (IsError(definition.rule)) counts_.try_emplace(std::string(definition.rule.name), 0);
    }
    std::cout << documents_ << " documents, " << safe_ << " safe";
    for (const auto& [name, count] : counts_) {
      std::cout << "; " << name << ' ' << count;
      EXPECT_GT(count, 0U) << name;
    }
    std::cout << '\n';
  }

 private:
  std::uint64_t documents_ = 0;
  std::uint64_t safe_ = 0;
  std::map<std::string, std::uint64_t> counts_;
};

TEST(Simulation, CheckerBreaksTheSameRulesOnRandomDocuments) {
  constexpr int kShownOfEachKind = 3;
  Census census;
  std::map<std::string, int> disagreements;
  for (std::uint64_t seed = FirstSeed(); census.documents() < DocumentCount(); ++seed) {
    std::string last_kind;
    for (const Trial& trial : RandomTrials(seed)) {
      census.Add(trial);
      try {
        const std::string kind =
            Disagreement(trial.document, trial.expected, AskChecker(trial.document, trial.budget));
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
  census.ExpectEverythingWasTried();
}

}  // namespace
}  // namespace memreuse::simulator
