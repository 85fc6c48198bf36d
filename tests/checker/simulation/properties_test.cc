// Changes to a document that must not change its verdict.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "checker/formats/input.h"
#include "tests/checker/simulation/comparison.h"
#include "tests/simulator/random_plan.h"

namespace memreuse::simulator {
namespace {

// Calls `test` with a tenth as many documents as the comparison tries, and the rules that the
// checker finds broken in each.
void ForRandomDocuments(const std::function<void(Document, const RuleSet&, Dice&)>& test) {
  std::uint64_t count = 0;
  for (std::uint64_t seed = FirstSeed(); count < DocumentCount() / 10; ++seed) {
    Dice dice(~seed);
    for (const Trial& trial : RandomTrials(seed, {.kernel_keys = seed % 2 == 0})) {
      ++count;
      test(trial.document, AskChecker(trial.document).broken, dice);
      ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << seed << '\n'
                                                << AsJson(trial.document);
    }
  }
}

template <typename Item>
void ShuffleIds(std::vector<Item>& items, Dice& dice) {
  std::vector<std::string> ids;
  ids.reserve(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) ids.push_back("é \"/" + std::to_string(i));
  dice.Shuffle(ids);
  for (std::size_t i = 0; i < items.size(); ++i) items[i].id = ids[i];
}

TEST(Properties, RenamingAndRelistingChangeNoRule) {
  ForRandomDocuments([](Document document, const RuleSet& before, Dice& dice) {
    ShuffleIds(document.graph.tensors, dice);
    ShuffleIds(document.graph.kernels, dice);
    dice.Shuffle(*document.plan.placements);
    nlohmann::json json = nlohmann::json::parse(AsJson(document));
    dice.Shuffle(json["graph"]["tensors"].get_ref<nlohmann::json::array_t&>());
    EXPECT_EQ(Names(AskChecker(ReadInput(json.dump())).broken), Names(before));
  });
}

TEST(Properties, MovingAnArenaByAMultipleOfEveryAlignmentKeepsAPass) {
  ForRandomDocuments([](Document document, const RuleSet& before, Dice& dice) {
    if (!before.empty()) return;
    Plan& plan = document.plan;
    const ArenaId arena = dice.Below(plan.arenas.size());
    const Bytes shift = Bytes{8} * dice.Between(1, 9) << dice.Between(0, 45);
    for (Placement& entry : *plan.placements) entry.offset += entry.arena == arena ? shift : 0;
    for (WorkspaceSlot& slot : plan.workspace_slots) slot.offset += slot.arena == arena ? shift : 0;
    for (std::optional<Bytes>* limit : {&plan.arenas[arena].size, &plan.arenas[arena].capacity}) {
      if (*limit) **limit += shift;
    }
    EXPECT_EQ(Names(AskChecker(document).broken), "");
  });
}

TEST(Properties, AddingASyncWithoutAnEventKeepsAPass) {
  ForRandomDocuments([](Document document, const RuleSet& before, Dice& dice) {
    for (int count = before.empty() ? 3 : 0; count > 0; --count) {
      const std::optional<Sync> sync = RandomSync(document.graph, dice);
      if (!sync) continue;
      (dice.Percent(50) ? document.plan.syncs : document.graph.syncs).push_back(*sync);
      EXPECT_EQ(Names(AskChecker(document).broken), "");
    }
  });
}

}  // namespace
}  // namespace memreuse::simulator
