// Runs every rule on a document.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/analysis/layout.h"
#include "checker/analysis/usage.h"
#include "checker/model/document.h"
#include "checker/model/report.h"

namespace memreuse {

struct Budget {
  std::optional<std::string> arena;  // Its id or name. Absent: each that has no budget of its own.
  Bytes size = 0;
};

// The arena with this id or name. Throws InputError at `place`, naming the nearest.
ArenaId ArenaCalled(const Plan& plan, std::string_view text, const std::string& place);

// Reads "[ARENA=]SIZE". Throws InputError.
Budget ParseBudget(std::string_view text);

struct CheckOptions {
  bool strict = false;  // Warnings fail the plan too.
  std::vector<Budget> budgets;
  std::size_t max_findings = 1000;
  std::optional<Bytes> total_budget;  // For the sum of the arenas.
};

// A document with all that checking it worked out, for the reports that show more than findings.
class CheckedPlan {
 public:
  // Throws InputError if the document cannot be understood or has no plan, or if a budget names no
  // arena of it.
  explicit CheckedPlan(Document document, const CheckOptions& options = {});

  const Document& document() const { return document_; }
  const Analysis& analysis() const { return analysis_; }
  const Layout& layout() const { return layout_; }
  const std::vector<ArenaUsage>& usage() const { return usage_; }
  const Report& report() const { return report_; }

 private:
  Document document_;
  Analysis analysis_;
  Layout layout_;
  std::vector<ArenaUsage> usage_;
  Report report_;
};

// The report alone, without the assumptions that take further checks. Throws as CheckedPlan does.
Report Check(const Document& document, const CheckOptions& options = {});

struct Trial {
  Report report;           // Its counts are lower limits, and it has no arenas, totals or advice.
  std::uint64_t work = 0;  // What it cost, in units of about one inner-loop step.
};

// For callers that try many plans: the same verdict as Check(), and the first errors. It does not
// go on to count the rest.
Trial CheckTrial(const Document& document, std::size_t max_findings);

// The work of such a trial if it finds nothing.
std::uint64_t WorkOfTrial(const Analysis& analysis);

}  // namespace memreuse
