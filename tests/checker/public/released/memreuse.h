// Checks a static memory plan in process. This is the library's whole public interface: it needs
// C++17 and the standard library, and works in programs built without exceptions or RTTI.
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
[[nodiscard]] MEMREUSE_EXPORT Result CheckBytes(std::string bytes,
                                                const Options& options = {}) noexcept;

// Such as "0.1.0".
MEMREUSE_EXPORT const char* LibraryVersion() noexcept;

}  // namespace v1
}  // namespace memreuse
