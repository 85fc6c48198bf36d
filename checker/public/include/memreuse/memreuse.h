// Checks, makes, repairs and compares static memory plans in process. This is the library's whole
// public interface: it needs C++17 and the standard library, and works in programs built without
// exceptions or RTTI.
//
//   const memreuse::Result result = memreuse::CheckBytes(document_json);
//   if (!result.passed()) std::cerr << result.text;
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#define MEMREUSE_EXPORT __attribute__((visibility("default")))

namespace memreuse {
inline namespace v1 {

// The options of `memreuse check` of the same names.
struct Options {
  struct Budget {
    std::string arena;  // Empty: each arena that has no budget of its own.
    std::uint64_t size_bytes = 0;
  };

  bool strict = false;  // Warnings fail the plan too.
  std::vector<Budget> budgets;
  std::size_t max_findings = 1000;
  std::string input_format;               // Empty: recognised from the content.
  std::vector<std::string> in_place_ops;  // Operators that you declare to run in place.
  bool inclusive_ends = false;            // A lifetime CSV's `upper` is the last live step.
  std::string source = "plan";            // What `Result::text` calls the input.
  bool colour = false;                    // Terminal colours in `Result::text`.
};

struct Result {
  // The values are the command's exit statuses.
  enum class Verdict {
    kPass = 0,
    kFail = 1,
    kRefused = 2,  // The input or an option could not be understood, or memory ran out.
  };

  struct Finding {
    std::string rule;      // Such as "overlap".
    bool is_error = true;  // Otherwise a warning.
    std::string message;
    std::string fix;
    std::vector<std::string> tensors;  // In a clash: the one written, then the one harmed.
    std::vector<std::string> kernels;  // In a clash: the writer, then the kernel harmed.
    std::string arena;                 // Empty if it concerns none.
    std::uint64_t begin_byte = 0;      // Half-open; empty if it concerns no bytes.
    std::uint64_t end_byte = 0;
  };

  struct Arena {
    std::string id;
    std::uint64_t size_bytes = 0;
    std::uint64_t peak_live_bytes = 0;
    std::uint64_t lower_bound_bytes = 0;  // No plan for this graph can be smaller.
    std::optional<std::uint64_t> capacity_bytes;
  };

  Verdict verdict = Verdict::kRefused;
  std::vector<Finding> findings;  // Errors first; at most `Options::max_findings`.
  std::vector<Arena> arenas;
  std::string json;  // The whole report, on one line. Empty if refused.
  std::string text;  // The report as the command prints it; if refused, the place and the cause.

  bool passed() const { return verdict == Verdict::kPass; }
};

// `bytes` are those of any file that `memreuse check` reads, perhaps compressed. Move them in to
// save a copy. It throws nothing, prints nothing, and may be called from many threads at once.
// RunCheck() has more options.
[[nodiscard]] MEMREUSE_EXPORT Result CheckBytes(std::string bytes,
                                                const Options& options = {}) noexcept;

// Each Run function below is the subcommand of that name, with bytes in place of files, and its
// request has that subcommand's options. Like CheckBytes(), they throw nothing, print nothing, and
// may be called from many threads at once.

// A file that the command reads, perhaps compressed, and how to read it. Move it in to save a copy.
struct Input {
  std::string bytes;
  std::string name = "plan";  // What reports and refusals call it.
  // For a TFLite model: count all that this build of TFLite Micro allocates, such as "tflm".
  std::string target;
  std::optional<std::string> plan;        // A file whose plan replaces the one in `bytes`.
  std::string format;                     // Empty: recognised from the content.
  std::vector<std::string> in_place_ops;  // Operators that you declare to run in place.
  bool inclusive_ends = false;            // A lifetime CSV's `upper` is the last live step.
};

struct Outcome {
  Result::Verdict verdict = Result::Verdict::kRefused;  // The command's exit status.
  std::string output;    // What the command writes to -o. Empty if it writes nothing.
  std::string messages;  // What it tells the user beside that; if refused, the place and the cause.
  // These describe the plan that was checked, made, repaired or exported; in a diff, the new one.
  std::vector<Result::Finding> findings;
  std::vector<Result::Arena> arenas;
  // For a TFLite model: the whole arena that TFLite Micro needs, its own records included.
  std::optional<std::uint64_t> runtime_arena_bytes;

  bool passed() const { return verdict == Result::Verdict::kPass; }
};

struct CheckRequest {
  std::string format = "text";  // Or "json", "markdown", "junit" or "sarif".
  bool strict = false;          // Warnings fail the plan too.
  std::vector<Options::Budget> budgets;
  std::size_t max_findings = 1000;
  bool colour = false;            // Terminal colours in text.
  std::optional<Input> baseline;  // Also show what changed from this plan.
};
[[nodiscard]] MEMREUSE_EXPORT Outcome RunCheck(Input input, CheckRequest request = {}) noexcept;

// The limits of a search for a plan.
struct Search {
  std::vector<Options::Budget> capacities;  // They replace the arenas' own.
  double time_limit_seconds = 10;
  bool reproducible = false;  // Count work instead of time, so that every run gives the same plan.
  unsigned threads = 0;       // 0: one for each core.
};

struct PlanRequest {
  std::string format = "json";  // Or "csv", or the input's own "tflite", "pte" or "bpte".
  std::string planner;          // Empty: "tight".
  Search search;
};
// Fails, with no output, unless it has a plan that passes the check.
[[nodiscard]] MEMREUSE_EXPORT Outcome RunPlan(Input input,
                                              const PlanRequest& request = {}) noexcept;
// `memreuse plan --reorder`: as RunPlan(), but the kernels may be listed in another order.
[[nodiscard]] MEMREUSE_EXPORT Outcome RunReorder(Input input,
                                                 const PlanRequest& request = {}) noexcept;

struct CompareRequest {
  std::string format = "text";  // Or "json".
  Search search;
};
// `memreuse plan --compare`. Fails if no planner has a plan that fits.
[[nodiscard]] MEMREUSE_EXPORT Outcome RunCompare(Input input,
                                                 const CompareRequest& request = {}) noexcept;

struct FixRequest {
  std::string format = "json";  // As in PlanRequest.
  bool syncs = true;            // It may add syncs.
  bool moves = true;            // It may move tensors that have a place.
  std::vector<Options::Budget> budgets;
  double time_limit_seconds = 10;
};
// Fails, with no output, unless it has a plan that passes the check.
[[nodiscard]] MEMREUSE_EXPORT Outcome RunFix(Input input, const FixRequest& request = {}) noexcept;

struct DiffRequest {
  std::string format = "text";  // Or "json" or "markdown".
  bool gate = false;            // Also fail if an arena grew.
  bool strict = false;
  std::vector<Options::Budget> budgets;
  std::size_t max_findings = 1000;
  bool colour = false;
};
// Fails if the new plan does.
[[nodiscard]] MEMREUSE_EXPORT Outcome RunDiff(Input old_input, Input new_input,
                                              const DiffRequest& request = {}) noexcept;

struct ConvertRequest {
  std::string format = "json";  // As in PlanRequest.
};
// It does not check the plan: to pass is to have written it.
[[nodiscard]] MEMREUSE_EXPORT Outcome RunConvert(Input input,
                                                 const ConvertRequest& request = {}) noexcept;

struct ExportRequest {
  std::string report;   // One of those of `memreuse export`, such as "trace" or "membuf".
  std::string planner;  // Show this planner's plan instead of the input's.
  std::string kernels;  // "FIRST:END". Empty: all.
};
// To pass is to have written the report, even of a plan that is not safe.
[[nodiscard]] MEMREUSE_EXPORT Outcome RunExport(Input input, const ExportRequest& request) noexcept;

// Such as "0.1.0".
MEMREUSE_EXPORT const char* LibraryVersion() noexcept;

}  // namespace v1
}  // namespace memreuse
