#include "checker/planners/reorder/reorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/formats/tflite/runtime_model.h"
#include "checker/planners/reorder/fewest_moves.h"
#include "checker/planners/reorder/least_peak.h"
#include "checker/planners/reorder/movable.h"
#include "checker/planners/search/deadline_timer.h"
#include "checker/support/subsequence.h"
#include "checker/support/text.h"

namespace memreuse::reorder {
namespace {

// Shares of the time limit. What a stage leaves goes to the last planning.
constexpr double kListedShare = 0.1;
constexpr double kSearchShare = 0.35;
constexpr double kMovesShare = 0.1;
constexpr double kTidyShare = 0.25;  // For planning the order with the fewest moves.

// What each target's firmware must allocate, if the plan is for a model.
std::vector<RuntimeArena> ArenasOnDevice(const Document& document) {
  std::vector<RuntimeArena> arenas;
  if (const auto& model = document.runtime_model) {
    for (const tflite::micro::Target target : model->targets())
      arenas.push_back(model->On(target).Read().plan.runtime.value());
  }
  return arenas;
}

struct OrderedPlan {
  PlanResult result;
  std::vector<RuntimeArena> on_device;
  std::size_t moved = 0;

  bool Safe() const { return result.document && result.status != PlanStatus::kGraphFault; }
  Bytes Size() const {
    Bytes size = 0;
    for (const ArenaReport& arena : result.report.arenas) size += arena.size;
    return size;
  }
  // The bytes over the capacities, then those needed.
  std::pair<Bytes, Bytes> Cost() const {
    Bytes over = 0;
    for (const ArenaReport& arena : result.report.arenas)
      over += arena.size - std::min(arena.size, arena.capacity.value_or(arena.size));
    Bytes needed = on_device.empty() ? Size() : 0;
    for (const RuntimeArena& arena : on_device) needed += arena.arena_bytes;
    return {over, needed};
  }
  bool Beats(const OrderedPlan& other) const {
    for (std::size_t i = 0; i < on_device.size(); ++i) {
      if (on_device[i].arena_bytes > other.on_device[i].arena_bytes) return false;
    }
    return Safe() && Cost() < other.Cost();
  }
};

class Reordering {
 public:
  Reordering(const Planner& planner, const Document& document, PlanOptions options)
      : planner_(planner), document_(document), options_(std::move(options)), movable_(document) {
    options_.reorder = false;
    options_.capacities.clear();
  }

  PlanResult Run() && {
    // Counted work is the same as without reordering, so the result can be no larger than that.
    listed_ = PlanFor(document_, options_.reproducible ? 1 : kListedShare);
    if (!listed_.Safe()) return std::move(listed_.result);
    std::optional<OrderedPlan> other = PlanOtherOrder();
    Bytes listed_bound = 0;
    for (const ArenaReport& arena : listed_.result.report.arenas) listed_bound += arena.lower_bound;
    if (planner_.searches && !listed_.result.proven_optimal && !options_.reproducible &&
        !options_.cancelled() && ShareLeft() > kListedShare &&
        (!other || other->Size() >= listed_bound)) {
      OrderedPlan again = PlanFor(document_, ShareLeft());
      if (again.Beats(listed_)) listed_ = std::move(again);
    }
    return Conclude(other && other->Beats(listed_) ? *other : listed_);
  }

 private:
  using Seconds = std::chrono::duration<double>;

  double ShareLeft() const {
    if (options_.reproducible) return 1 - kSearchShare - kMovesShare;
    const double spent = Seconds(search::Clock::now() - start_).count();
    return spent < options_.time_limit_seconds ? 1 - spent / options_.time_limit_seconds : 0;
  }

  OrderedPlan PlanFor(const Document& document, double share) const {
    PlanOptions options = options_;
    options.time_limit_seconds *= share;
    OrderedPlan plan{RunPlanner(planner_, document, options)};
    if (plan.result.document) plan.on_device = ArenasOnDevice(*plan.result.document);
    return plan;
  }

  // Calls `stage(budget)`. It leaves at least half of the remaining time to the later stages.
  template <typename Stage>
  auto Within(double share, Stage stage) const {
    const double seconds = options_.time_limit_seconds * std::min(share, ShareLeft() / 2);
    const auto deadline = search::Clock::now() +
                          std::chrono::duration_cast<search::Clock::duration>(Seconds(seconds));
    const search::DeadlineTimer timer(
        options_.reproducible ? std::nullopt : std::optional(deadline), options_.cancel, [] {});
    search::WorkBudget budget(timer.stop(), options_.reproducible ? search::WorkIn(seconds)
                                                                  : search::WorkBudget::kUnlimited);
    return stage(budget);
  }

  Load Capacities() const {
    Load capacities = Load::Unlimited();
    const std::vector<ArenaReport>& arenas = listed_.result.report.arenas;
    const std::size_t own = arenas.size() <= Load::kArenas ? arenas.size() : Load::kArenas - 1;
    for (std::size_t i = 0; i < own; ++i)
      capacities[i] = static_cast<std::int64_t>(arenas[i].capacity.value_or(Load::kUnlimited));
    return capacities;
  }

  std::optional<OrderedPlan> PlanOtherOrder() {
    const Lowering lowering =
        Lower(Problem(movable_.graph()), movable_.graph().plan, movable_.restrictions());
    const LeastPeak least = Within(kSearchShare, [&](search::WorkBudget& budget) {
      return FindLeastPeak(lowering.graph, Capacities(), budget);
    });
    if (lowering.bounds_hold && !document_.runtime_model) bound_ = least.bound;
    if (std::ranges::is_sorted(least.order)) return std::nullopt;
    const TaskOrder tidy = Within(kMovesShare, [&](search::WorkBudget& budget) {
      return WithFewestMoves(lowering.graph, least.order, budget);
    });
    const auto plan_in = [&](const TaskOrder& order, double most) {
      const std::vector<KernelId> kernels = lowering.KernelsIn(order);
      const Document reordered = movable_.InOrder(kernels);
      OrderedPlan plan = PlanFor(reordered, std::min(most, ShareLeft() * 2 / 3));
      plan.moved = kernels.size() - LongestIncreasingSubsequence(kernels).size();
      return plan;
    };
    OrderedPlan plan = plan_in(tidy, tidy == least.order ? 1 : kTidyShare);
    if (!plan.Safe()) return std::nullopt;
    // With fewer moves more steps are near the peak, which can be harder to pack.
    if (plan.Size() > static_cast<Bytes>(least.peak.Sum()) && tidy != least.order &&
        !options_.cancelled() && ShareLeft() > kListedShare) {
      OrderedPlan untidy = plan_in(least.order, 1);
      if (untidy.Beats(plan)) return untidy;
    }
    return plan;
  }

  // The planner's own verdicts hold for one order only.
  PlanResult Conclude(OrderedPlan& plan) const {
    std::vector<std::string> notes = NotesOn(plan);
    const Bytes size = plan.Size();
    const bool optimal = bound_ && std::cmp_equal(bound_->Sum(), size);
    PlanResult result = std::move(plan.result);
    result.proven_optimal = optimal;
    if (optimal) {
      notes.emplace_back("No order of the kernels needs less.");
    } else {
      notes.push_back(bound_ && bound_->Sum() > 0 && std::cmp_less(bound_->Sum(), size)
                          ? fmt::format("Another order may need less, but none less than {}.",
                                        FormatCount(bound_->Sum(), "byte"))
                          : "Another order may need less.");
    }
    // For a model they compare it with itself in the new order, which the user never had.
    if (plan.moved == 0 || plan.on_device.empty()) {
      for (const std::string& note : result.notes) notes.push_back("In this order: " + note);
    }
    result.notes = std::move(notes);
    if (result.status == PlanStatus::kPlanned) return result;
    result.reason = "In the best order found: " + result.reason;
    if (bound_ && !bound_->Within(Capacities())) {
      result.status = PlanStatus::kCannotFit;
      result.reason += " No other order fits either.";
    } else if (result.status == PlanStatus::kCannotFit) {
      result.status = PlanStatus::kTooLarge;
    }
    return result;
  }

  std::vector<std::string> NotesOn(const OrderedPlan& plan) const {
    const std::vector<bool>& hidden = movable_.restrictions().hidden;
    std::vector<std::string> notes;
    if (plan.moved == 0) {
      notes.emplace_back("The kernels stay as listed: no order was found that needs less.");
    } else {
      const std::string moved = fmt::format("Moved {} of {}", FormatNumber(plan.moved),
                                            FormatCount(hidden.size(), "kernel"));
      notes.push_back(plan.on_device.empty()
                          ? fmt::format("{}: {}.", moved, Saving(plan.Size(), listed_.Size()))
                          : moved + '.');
      for (std::size_t i = 0; i < plan.on_device.size(); ++i) {
        const RuntimeArena& arena = plan.on_device[i];
        notes.push_back(fmt::format("On {} the arena takes {}{}.", arena.target,
                                    Saving(arena.arena_bytes, listed_.on_device[i].arena_bytes),
                                    arena.complete ? "" : ", plus what is unverified"));
      }
    }
    if (const auto count = std::count(hidden.begin(), hidden.end(), true); count > 1) {
      notes.push_back(
          fmt::format("{} may have effects that the graph does not show, and keep their order "
                      "among themselves.",
                      FormatCount(count, "kernel")));
    }
    return notes;
  }

  static std::string Saving(Bytes size, Bytes listed) {
    std::string text = fmt::format("{}, against {} in the listed order", FormatCount(size, "byte"),
                                   FormatNumber(listed));
    if (size >= listed) return text;
    return text + fmt::format(" ({:.1f}% less)", 100.0 * static_cast<double>(listed - size) /
                                                     static_cast<double>(listed));
  }

  const search::Clock::time_point start_ = search::Clock::now();
  const Planner& planner_;
  const Document& document_;
  PlanOptions options_;
  const MovableKernels movable_;
  OrderedPlan listed_;
  std::optional<Load> bound_;  // Over all orders, if one is known.
};

}  // namespace

PlanResult PlanInBestOrder(const Planner& planner, const Document& document,
                           const PlanOptions& options) {
  return Reordering(planner, document, options).Run();
}

}  // namespace memreuse::reorder
