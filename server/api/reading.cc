#include "server/api/reading.h"

#include <utility>

#include "checker/formats/reader_version.h"
#include "checker/support/input_error.h"
#include "server/api/plan_cache.h"

namespace memreuse::api {
namespace {

std::optional<store::Reading> ReadAgain(const store::InputFacts& facts, std::string bytes) {
  try {
    StoredDocument stored = LoadStoredDocument(facts, std::move(bytes));
    const auto plan = CheckInput(std::move(stored.input), stored.options);
    return store::Reading{plan->report().passed, ArenaSizes(plan->report())};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<history::ArenaSize> ArenaSizes(const Report& report) {
  std::vector<history::ArenaSize> sizes;
  sizes.reserve(report.arenas.size());
  for (const ArenaReport& arena : report.arenas) {
    sizes.push_back({arena.id, arena.name, arena.size, arena.peak_live, arena.lower_bound,
                     arena.capacity, arena.budget});
  }
  return sizes;
}

std::vector<std::string> FailingRules(const Report& report, bool strict) {
  std::vector<std::string> rules;
  for (const RuleCount& count : report.counts) {
    if (strict || count.rule.severity == Severity::kError) rules.emplace_back(count.rule.name);
  }
  return rules;
}

store::Reader CurrentReader() { return {kReaderVersion, ReadAgain}; }

}  // namespace memreuse::api
