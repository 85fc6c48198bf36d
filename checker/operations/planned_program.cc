#include "checker/operations/planned_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "checker/formats/pte/container.h"
#include "checker/formats/pte/program_writer.h"
#include "checker/rules/check.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// An input's program, with the graph that new plans are made for.
class ProgramToPlan {
 public:
  explicit ProgramToPlan(const LoadedInput& input)
      : file_(pte::FileIn(input.source->bytes(), decoded_)),
        program_(pte::ProgramIn(file_)),
        translation_(pte::Translate(program_, input.options)),
        has_own_plan_(HasSamePlacements(translation_.document.plan, input.document.plan)),
        is_safe_(Check(translation_.document, {.max_findings = 0}).passed) {
    if (has_own_plan_ && !is_safe_) {
      translation_ = pte::Translate(program_, input.options, pte::StrayReshapes::kRejoined);
    }
  }
  ProgramToPlan(const ProgramToPlan&) = delete;
  ProgramToPlan& operator=(const ProgramToPlan&) = delete;

  std::string_view file() const { return file_; }
  std::string_view program() const { return program_; }
  const pte::Translation& translation() const { return translation_; }
  // Not so where the user has given another plan.
  bool has_own_plan() const { return has_own_plan_; }
  bool is_safe() const { return is_safe_; }

  std::vector<std::string> Rejoined() const {
    std::vector<std::string> lines;
    for (const pte::MethodTensors& method : translation_.tensors) {
      lines.insert(lines.end(), method.rejoined.begin(), method.rejoined.end());
    }
    return lines;
  }

 private:
  static bool HasSamePlacements(const Plan& a, const Plan& b) {
    const auto key = [](const Placement& at) { return std::tuple(at.tensor, at.arena, at.offset); };
    return a.placements && b.placements &&
           std::ranges::equal(*a.placements, *b.placements, {}, key, key);
  }

  std::string decoded_;
  std::string_view file_;
  std::string_view program_;
  pte::Translation translation_;
  bool has_own_plan_;
  bool is_safe_;
};

Bytes TotalSize(const Plan& plan) {
  Bytes total = 0;
  for (const Arena& arena : plan.arenas) total += arena.size.value_or(0);
  return total;
}

// Checks what is about to be kept, as `memreuse check` will read it.
void ReadBack(const LoadedInput& input, const Plan& plan, std::span<const Budget> budgets,
              PlannedFile& file) {
  Document written = pte::Translate(pte::ProgramIn(file.bytes), input.options).document;
  for (std::size_t i = 0; i < plan.arenas.size(); ++i) {
    written.plan.arenas[i].capacity = plan.arenas[i].capacity;
  }
  const Report report =
      Check(written, {.budgets = {budgets.begin(), budgets.end()}, .max_findings = 1});
  if (report.passed) return;
  const Finding& finding = report.findings.front();
  std::string cause = fmt::format("the program would fail with this plan: {}: {}",
                                  RuleName(finding.rule), finding.message.text());
  for (const std::string& note : file.notes) cause += ". " + note.substr(0, note.size() - 1);
  throw InputError("", cause);
}

Bytes TotalSize(const pte::ProgramPlan& plan) {
  Bytes total = 0;
  for (const pte::MethodPlan& method : plan.methods) {
    for (const Bytes size : method.memory_sizes) total += size;
  }
  return total;
}

}  // namespace

PlannedFile PlannedProgram(const LoadedInput& input, const Document& document, bool bundled,
                           std::span<const Budget> budgets) {
  const ProgramToPlan source(input);
  const pte::Translation& present = source.translation();
  PlannedFile file{.bytes = std::string(bundled ? source.file() : source.program()),
                   .extension = bundled ? ".bpte" : ".pte",
                   .media_type = kBinaryMediaType};
  // A plain copy may be of a failing program.
  if (&document == &input.document && source.has_own_plan()) return file;
  pte::ProgramPlan plan =
      pte::PlanProgram(present, document, source.has_own_plan() && source.is_safe());
  file.notes = std::move(plan.notes);
  const bool changes = !std::ranges::equal(present.methods, plan.methods, {}, pte::PresentPlan);
  if (changes) {
    file.bytes = pte::WithPlans(source.program(), plan.methods);
    if (bundled) file.bytes = pte::WithProgram(source.file(), std::move(file.bytes));
  }
  ReadBack(input, document.plan, budgets, file);
  const std::string size = FormatCount(TotalSize(plan), "byte");
  file.notes.push_back(
      changes ? fmt::format("As written, the program's arenas take {}; they took {}.", size,
                            FormatNumber(TotalSize(present.document.plan)))
              : fmt::format("The program is unchanged, and its arenas take {}.", size));
  return file;
}

FixResult FixProgram(const LoadedInput& input, const FixOptions& options) {
  const ProgramToPlan source(input);
  const std::vector<std::string> rejoined = source.Rejoined();
  if (rejoined.empty() || !options.moves) return Fix(input.document, options);
  FixResult result = Fix(source.translation().document, options);
  if (!result.document) return result;
  result.status = FixStatus::kFixed;
  result.changes.insert(result.changes.end(), rejoined.begin(), rejoined.end());
  return result;
}

PlanResult PlanProgram(const LoadedInput& input, const Planner& planner,
                       const PlanOptions& options) {
  const ProgramToPlan source(input);
  Document document = source.has_own_plan() ? source.translation().document : input.document;
  // Planners leave containers where they are. These are unused, and must not hold an arena open.
  if (document.plan.placements) {
    for (Placement& placement : *document.plan.placements) {
      if (document.graph.tensors[placement.tensor].container) placement.offset = 0;
    }
  }
  PlanResult result = RunPlanner(planner, document, options);
  for (const std::string& line : source.Rejoined())
    result.notes.push_back("The plan has " + line + ".");
  return result;
}

}  // namespace memreuse
