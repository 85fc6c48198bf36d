// The operations layer as the Python package calls it: from files or bytes to results that hold no
// Python object, so that all of it runs without the GIL. Everything throws InputError.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "checker/diff/diff.h"
#include "checker/formats/input.h"
#include "checker/rules/check.h"

namespace memreuse::python {

// A name and its bytes. Without bytes, the name is the path of a file or of a folder with one plan.
using File = std::pair<std::string, std::optional<std::string>>;

// The other arguments are the options of the subcommand of that name, as they would be typed.

struct Checked {
  std::unique_ptr<CheckedPlan> plan;
  std::optional<PlanDiff> diff;  // From the baseline, if there is one.
  std::string name;
  std::string baseline_name;

  // One of the forms of `check --format` or `export --report`.
  std::string Write(const std::string& format) const;
  // One of the forms of `diff --format`.
  std::string WriteDiff(const std::string& format) const;
  bool DiffPasses(bool gate) const;
};

Checked Check(File input, std::optional<File> plan, std::optional<File> baseline,
              const ReadOptions& read, bool strict, const std::vector<std::string>& budgets,
              const std::optional<std::string>& total_budget, std::uint64_t max_findings);

struct Written {
  std::string status;
  std::optional<std::string> bytes;  // The document in `format`, unless there is no safe plan.
  std::string messages;
};

// The searches end early when the calling thread's WorkScope is cancelled.
Written Plan(File input, const ReadOptions& read, const std::string& format,
             const std::string& planner, double time_limit_seconds,
             const std::vector<std::string>& capacities, bool reorder, bool reproducible,
             unsigned threads);
Written Fix(File input, std::optional<File> plan, const ReadOptions& read,
            const std::string& format, bool syncs, bool moves,
            const std::vector<std::string>& budgets, double time_limit_seconds);
Written Convert(File input, const ReadOptions& read, const std::string& format);

// The planners' table, as JSON.
std::string Compare(File input, const ReadOptions& read, double time_limit_seconds,
                    const std::vector<std::string>& capacities, bool reproducible);

}  // namespace memreuse::python
