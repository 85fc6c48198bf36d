#include "tests/checker/simulation/comparison.h"

#include <cstdlib>
#include <functional>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"

namespace memreuse::simulator {
namespace {

std::uint64_t NumberFromEnvironment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

RuleSet Without(RuleSet rules, const RuleSet& others) {
  for (const Rule rule : others) rules.erase(rule);
  return rules;
}

// Lets a tensor go together with its placement.
nlohmann::json WithoutStrayPlacements(nlohmann::json document) {
  const nlohmann::json::json_pointer list("/plan/placements");
  if (!document.contains(list)) return document;
  const std::string graph = document.value("graph", nlohmann::json()).dump();
  std::erase_if(document[list].get_ref<nlohmann::json::array_t&>(), [&](const auto& placement) {
    return graph.find(placement.value("tensor", nlohmann::json()).dump()) == std::string::npos;
  });
  return document;
}

// Takes away each member below `node` that `still_wrong` can do without.
bool Prune(nlohmann::json& node, const std::function<bool()>& still_wrong) {
  bool pruned = false;
  for (std::size_t i = node.is_structured() ? node.size() : 0; i-- > 0;) {
    const nlohmann::json whole = node;
    node.erase(std::next(node.begin(), i));
    if (still_wrong()) {
      pruned = true;
    } else {
      node = whole;
      pruned |= Prune(*std::next(node.begin(), i), still_wrong);
    }
  }
  return pruned;
}

}  // namespace

std::uint64_t FirstSeed() { return NumberFromEnvironment("MEMREUSE_SIMULATION_SEED", 1); }
std::uint64_t DocumentCount() { return NumberFromEnvironment("MEMREUSE_SIMULATION_COUNT", 3000); }

Answer AskChecker(const Document& document, std::optional<Bytes> budget) {
  CheckOptions options;
  if (budget) options.budgets.push_back({.size = *budget});
  const Report report = Check(document, options);
  Answer answer;
  answer.unverified = report.Count(Rule::kUnverified) > 0;
  for (const RuleCount& count : report.counts) {
    if (IsError(count.rule)) answer.broken.insert(count.rule);
  }
  if (report.passed != answer.safe()) throw std::logic_error("the verdict belies the counts");
  for (const ArenaReport& arena : report.arenas) {
    if (report.passed && arena.lower_bound > arena.size) answer.bound_exceeds_size = true;
  }
  return answer;
}

std::string Disagreement(const Simulation& simulated, const Answer& checked) {
  if (simulated.safe() && checked.bound_exceeds_size) return "a safe plan is below the bound";
  if (simulated.safe() && checked.safe() && simulated.unverified != checked.unverified) {
    return simulated.unverified ? "only the simulator warns" : "only the checker warns";
  }
  if (Without(simulated.broken, simulated.open) == Without(checked.broken, simulated.open))
    return "";
  const char* kind = checked.safe() ? "false pass" : simulated.safe() ? "false alarm" : "rules";
  return std::string(kind) + ": simulator alone [" +
         Names(Without(simulated.broken, checked.broken)) + "], checker alone [" +
         Names(Without(checked.broken, simulated.broken)) + "]";
}

std::string AsJson(const Document& document) {
  std::ostringstream out;
  WriteDocument(document, out);
  return std::move(out).str();
}

std::string Shrunk(const Document& document, std::optional<Bytes> budget) {
  const auto compare = [&](const Document& candidate) {
    const Answer checked = AskChecker(candidate, budget);
    return Disagreement(Simulate(candidate, budget), checked);
  };
  const std::string original = compare(document);
  nlohmann::json json = nlohmann::json::parse(AsJson(document));
  const auto still_wrong = [&] {
    try {
      return compare(ReadInput(WithoutStrayPlacements(json).dump())) == original;
    } catch (const InputError&) {
      return false;
    }
  };
  while (Prune(json, still_wrong)) {
  }
  return WithoutStrayPlacements(json).dump();
}

}  // namespace memreuse::simulator
