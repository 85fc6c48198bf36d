// The interface of every planner, and the one way to run them: no plan leaves RunPlanner()
// unchecked.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/document.h"
#include "checker/model/report.h"
#include "checker/rules/check.h"

namespace memreuse {

struct PlanProgress {
  double seconds = 0;
  Bytes best_bytes = 0;  // Both are sums over the arenas.
  Bytes lower_bound = 0;
};

// Only a planner that searches heeds them all. The slower of the others heed `cancel`.
struct PlanOptions {
  double time_limit_seconds = 10;
  // They replace the arenas' own. RunPlanner() writes them into the document that the planner sees.
  std::vector<Budget> capacities;
  bool reproducible = false;  // The same input and options give the same plan on any machine.
  unsigned threads = 0;       // 0: one for each core.
  bool reorder = false;       // RunPlanner() may list the kernels in another order: see reorder/.
  const std::atomic<bool>* cancel = nullptr;          // Once set, the best plan so far is returned.
  std::function<void(const PlanProgress&)> progress;  // From any thread, one call at a time.

  bool cancelled() const { return cancel != nullptr && *cancel; }
};

enum class PlanStatus : std::uint8_t {
  kPlanned,
  kTooLarge,    // This planner's plan exceeds a capacity; another's may fit.
  kCannotFit,   // No plan fits.
  kTimedOut,    // Time ran out, or the search was cancelled, before a plan that fits was found.
  kGraphFault,  // No plan can make this graph safe.
};

// "planned", "too-large", "cannot-fit", "timed-out" or "graph-fault".
std::string_view PlanStatusName(PlanStatus status);

struct PlanResult {
  PlanStatus status = PlanStatus::kPlanned;
  // The input with its new plan. Always there if kPlanned; otherwise the best found, if any, whose
  // only fault is its size.
  std::optional<Document> document;
  std::vector<std::string> notes;    // Whole sentences for the user.
  bool proven_optimal = false;       // No plan has smaller arenas; with `reorder`, in no order.
  std::string reason;                // Unless kPlanned: why not, in whole sentences.
  std::vector<std::string> tensors;  // Unless kPlanned: the ids of those to blame.
  Report report;                     // The check of `document`. RunPlanner() fills it in.
};

// What a planner returns that was cancelled before it had a plan.
inline PlanResult CancelledResult() {
  return {.status = PlanStatus::kTimedOut, .reason = "The planner was interrupted."};
}

// A row of Planners(), in planner.cc.
struct Planner {
  std::string_view name;
  std::string_view summary;
  bool pads = false;      // Its arenas include padding and guards of its own.
  bool searches = false;  // It heeds the time limit, and ends early when cancelled.
  // May throw GraphFault or InputError. It need not look at capacities.
  PlanResult (*plan)(const Document& document, const PlanOptions& options) = nullptr;
};

std::span<const Planner> Planners();
const Planner* FindPlanner(std::string_view name);  // Null if there is none.
const Planner& DefaultPlanner();                    // The one that searches.

// For a document that was converted from a model, and whose plan has since changed: drops the
// runtime's figures and what was assumed for them.
void ForgetRuntime(Document& document);

// Plans and checks. Throws InputError if the document cannot be understood or a capacity names no
// arena, and std::logic_error if the planner made an unsafe plan for a sound graph.
PlanResult RunPlanner(const Planner& planner, const Document& document,
                      const PlanOptions& options = {});

}  // namespace memreuse
