#include "checker/planners/search/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "checker/analysis/layout.h"
#include "checker/analysis/usage.h"
#include "checker/planners/search/arena_search.h"
#include "checker/planners/search/deadline_timer.h"
#include "checker/planners/search/reference_plans.h"
#include "checker/planners/search/verdict.h"

namespace memreuse::search {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kLongestSeconds = 1e7;
// The search often meets the bound within this, and the reference planners need not be run.
constexpr double kMaxHeadStartSeconds = 1;
// For graphs of up to so many groups they take moments, and are run whatever the clock says.
constexpr std::size_t kMaxGroupsAlwaysCompared = 2000;
// For each group and kernel: the work of a reference planner, and what a first packing may take.
constexpr std::uint64_t kPassWorkPerItem = 3000;
// Each thread keeps its own state for every group.
constexpr std::size_t kMaxGroupsTimesThreads = 8'000'000;

// One thread's searches, which take turns among the arenas.
class Worker {
 public:
  Worker(const std::deque<ArenaModel>& models, std::deque<SearchState>& states,
         const DeadlineTimer& timer, std::uint64_t seed)
      : models_(models),
        states_(states),
        random_(seed),
        budget_(timer.stop()),
        searches_(models.size()) {}

  // Returns true once there is nothing left to search for, and false if it is out of time or work.
  bool Run(std::uint64_t work_limit) {
    budget_.set_limit(work_limit);
    for (bool finished = false; !finished;) {
      finished = true;
      for (std::size_t arena = 0; arena < models_.size(); ++arena) {
        const SearchState::Snapshot snapshot = states_[arena].snapshot();
        if (snapshot.finished()) {
          if (snapshot.best > states_[arena].goal().capacity) return true;
          continue;
        }
        if (budget_.Exhausted()) return false;
        finished = false;
        if (!searches_[arena]) {
          searches_[arena] =
              std::make_unique<ArenaSearch>(models_[arena], states_[arena], random_, budget_);
        }
        searches_[arena]->Attempt();
      }
    }
    return true;
  }

 private:
  const std::deque<ArenaModel>& models_;
  std::deque<SearchState>& states_;
  Random random_;
  WorkBudget budget_;
  std::vector<std::unique_ptr<ArenaSearch>> searches_;
};

// Threads that search until the timer stops them. Destroying the pool stops the timer.
class WorkerPool {
 public:
  explicit WorkerPool(DeadlineTimer& timer) : timer_(timer) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { timer_.Stop(); }

  void Start(const std::deque<ArenaModel>& models, std::deque<SearchState>& states) {
    const std::uint64_t seed = running_.size() + 1;
    running_.push_back(std::async(std::launch::async, [this, &models, &states, seed] {
      if (Worker(models, states, timer_, seed).Run(WorkBudget::kUnlimited)) timer_.Stop();
    }));
  }

  // Throws what any of them threw.
  void Finish() {
    timer_.Stop();
    for (std::future<void>& worker : running_) worker.get();
  }

 private:
  DeadlineTimer& timer_;
  std::vector<std::future<void>> running_;
};

class SearchRun {
 public:
  SearchRun(const Document& document, const PlanOptions& options, std::span<const Bytes> enough)
      : options_(options),
        seconds_(options.time_limit_seconds > 0
                     ? std::min(options.time_limit_seconds, kLongestSeconds)
                     : 0),
        problem_(document),
        analysis_time_(Clock::now() - start_),
        facts_(problem_) {
    for (ArenaId arena = 0; arena < problem_.arenas().size(); ++arena) {
      const ArenaModel& model = models_.emplace_back(facts_, arena);
      const Goal goal{
          .capacity = static_cast<Height>(problem_.arenas()[arena].capacity.value_or(kNoLimit)),
          .enough = arena < enough.size() ? static_cast<Height>(enough[arena]) : 0};
      states_.emplace_back(goal, model);
    }
  }

  PlanResult Run(const Document& submitted) {
    PlanResult result{.notes = problem_.notes()};
    ReferencePlans references(submitted, problem_, states_);
    SearchAll(references, result.notes);
    ShowProgress();
    result.document = problem_.Apply(Offsets());
    references.AdoptSmaller(result.document->plan, result.notes);
    GiveVerdict(models_, states_, Cancelled(), result);
    return result;
  }

 private:
  bool Cancelled() const { return options_.cancel != nullptr && *options_.cancel; }

  // It leaves time to write the plan down and check it, which is much like analysing the graph.
  Clock::time_point Deadline() const {
    return start_ + std::chrono::duration_cast<Clock::duration>(Seconds(0.98 * seconds_)) -
           2 * analysis_time_;
  }

  std::size_t ThreadCount() const {
    if (options_.reproducible) return 1;
    const std::size_t wanted =
        options_.threads > 0 ? options_.threads : std::thread::hardware_concurrency();
    return std::min(wanted, 2 + kMaxGroupsTimesThreads / (problem_.groups().size() + 10'000));
  }

  std::uint64_t PassWork() const {
    return kPassWorkPerItem * (problem_.groups().size() + problem_.graph().kernels.size());
  }

  void SearchAll(ReferencePlans& references, std::vector<std::string>& notes) {
    DeadlineTimer timer(options_.reproducible ? std::nullopt : std::optional(Deadline()),
                        options_.cancel, [this] { ShowProgress(); });
    AddCheckerBounds();
    WorkBudget opening(timer.stop(), options_.reproducible ? WorkIn(seconds_) / 2 + PassWork()
                                                           : WorkBudget::kUnlimited);
    for (std::size_t arena = 0; arena < models_.size(); ++arena)
      OpenArena(models_[arena], states_[arena], opening);
    references.AddSubmitted();

    WorkerPool pool(timer);
    for (std::size_t i = 1; i < ThreadCount() && WorthComparing(); ++i)
      pool.Start(models_, states_);
    Worker worker(models_, states_, timer, 0);
    worker.Run(WorkIn(std::min(seconds_ / 10, kMaxHeadStartSeconds)));
    std::uint64_t work_left = WorkIn(seconds_) - std::min(WorkIn(seconds_), opening.spent());
    RunReferences(references, timer, work_left, notes);
    worker.Run(options_.reproducible ? work_left : WorkBudget::kUnlimited);
    pool.Finish();
  }

  // Where lifetimes have windows, or may run in place, the checker's bound can be above the cores'.
  void AddCheckerBounds() {
    if (std::ranges::all_of(models_, &ArenaModel::plain)) return;
    std::vector<Placement> placements;
    for (const Group& group : problem_.groups()) {
      for (const Member& member : group.members)
        placements.push_back({member.storage, group.arena});
    }
    const Plan plan{.arenas = problem_.arenas(), .placements = std::move(placements)};
    const Analysis& analysis = problem_.analysis();
    const std::vector<ArenaUsage> usage =
        MeasureUsage(analysis, Layout(analysis, plan), plan.arenas);
    std::vector<Bound> bounds(usage.size());
    for (const LiveRange& live_range : analysis.liveness().live_ranges) {
      const std::optional<Position> position = problem_.Find(live_range.storage);
      if (!position) continue;
      const ArenaId arena = problem_.groups()[position->group].arena;
      const std::optional<Step> step = usage[arena].bound_step;
      if (step && live_range.steps.first <= *step && *step < live_range.steps.end)
        bounds[arena].tensors.push_back(live_range.storage);
    }
    for (std::size_t arena = 0; arena < usage.size(); ++arena) {
      bounds[arena].size = static_cast<Height>(usage[arena].lower_bound);
      if (bounds[arena].size > models_[arena].cores().lower_bound())
        states_[arena].Prove(std::move(bounds[arena]), true);
    }
  }

  // Whether a smaller plan may exist, and would be of use.
  bool WorthComparing() const {
    bool open = false;
    for (const SearchState& state : states_) {
      const SearchState::Snapshot snapshot = state.snapshot();
      if (snapshot.bound > state.goal().capacity) return false;
      open = open || snapshot.best > std::max(snapshot.bound,
                                              std::min(state.goal().enough, state.goal().capacity));
    }
    return open;
  }

  void RunReferences(ReferencePlans& references, const DeadlineTimer& timer,
                     std::uint64_t& work_left, std::vector<std::string>& notes) {
    const bool always = problem_.groups().size() <= kMaxGroupsAlwaysCompared;
    std::string missed;
    for (const Planner* planner : ReferencePlans::Planners()) {
      if (!WorthComparing()) return;
      const bool in_time = options_.reproducible ? PassWork() <= work_left
                                                 : Clock::now() + 3 * analysis_time_ < Deadline();
      const bool ran = always ? references.Add(*planner, nullptr)
                              : in_time && !*timer.stop() && references.Add(*planner, timer.stop());
      if (ran) work_left -= std::min(work_left, PassWork());
      if (!ran) missed += fmt::format("{}{}", missed.empty() ? "" : ", ", planner->name);
    }
    const bool finished = std::ranges::all_of(
        states_, [](const SearchState& state) { return state.snapshot().finished(); });
    if (!missed.empty() && !finished)
      notes.push_back(fmt::format("There was no time to compare the plan with {}.", missed));
  }

  void ShowProgress() const {
    if (!options_.progress) return;
    PlanProgress progress{.seconds = Seconds(Clock::now() - start_).count()};
    for (const SearchState& state : states_) {
      const SearchState::Snapshot snapshot = state.snapshot();
      if (snapshot.best == kNoLimit) return;
      progress.best_bytes += snapshot.best;
      progress.lower_bound += snapshot.bound;
    }
    options_.progress(progress);
  }

  std::vector<Bytes> Offsets() const {
    std::vector<Bytes> offsets;
    for (GroupId id = 0; id < problem_.groups().size(); ++id) {
      const Group& group = problem_.groups()[id];
      const int block = facts_.block_of[id];
      offsets.push_back(block < 0 ? group.phase : states_[group.arena].packing().offsets[block]);
    }
    return offsets;
  }

  const Clock::time_point start_ = Clock::now();
  const PlanOptions& options_;
  const double seconds_;
  const Problem problem_;
  const Clock::duration analysis_time_;
  const GraphFacts facts_;
  std::deque<ArenaModel> models_;
  std::deque<SearchState> states_;
};

}  // namespace

PlanResult Search(const Document& document, const PlanOptions& options,
                  std::span<const Bytes> enough) {
  return SearchRun(document, options, enough).Run(document);
}

}  // namespace memreuse::search
