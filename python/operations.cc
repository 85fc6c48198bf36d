#include "python/operations.h"

#include <fmt/core.h>

#include <filesystem>

#include "checker/formats/folder.h"
#include "checker/operations/convert.h"
#include "checker/operations/diff.h"
#include "checker/operations/fix.h"
#include "checker/operations/plan.h"
#include "checker/operations/report_formats.h"
#include "checker/operations/written_by.h"
#include "checker/reports/source_files.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"
#include "web/assets.h"

namespace memreuse::python {
namespace {

std::string OnlyPlanIn(const std::string& folder) {
  const auto [plans, passed_over, models] = PlansInFolder(folder);
  if (!models.empty()) {
    throw InputError("", "name a file in the folder, such as " + Quote(models.front()));
  }
  if (plans.empty()) throw InputError("", "it is a folder, and holds no plan, model or XLA dump");
  const std::string& first = plans.front().files.front();
  if (plans.size() > 1) {
    throw InputError("", fmt::format("the folder holds {} plans; name one of them, such as {}",
                                     plans.size(), Quote(first)));
  }
  if (!plans.front().fault.empty()) throw InputError(Printable(first), plans.front().fault);
  return first;
}

InputFile Opened(File file) {
  const std::string& name = file.first;
  if (file.second) return {name, std::move(*file.second)};
  return {name, InFile(name, [&] {
            std::error_code ignored;
            return ReadWithSiblings(std::filesystem::is_directory(name, ignored) ? OnlyPlanIn(name)
                                                                                 : name);
          })};
}

LoadedInput Loaded(File input, const ReadOptions& read, std::optional<File> plan = std::nullopt) {
  return Load(Opened(std::move(input)), read,
              plan ? std::optional(Opened(std::move(*plan))) : std::nullopt);
}

LoadedInput LoadedForReport(File input, const ReadOptions& read,
                            std::optional<File> plan = std::nullopt) {
  const SourceFinder sources = SourcesNear(input.first);
  LoadedInput loaded = Loaded(std::move(input), read, std::move(plan));
  UseRepositoryPaths(loaded.document.graph, sources);
  return loaded;
}

std::vector<Budget> BudgetsOf(const std::string& option, const std::vector<std::string>& texts) {
  return InFile(option, [&] { return ParseBudgets(texts); });
}

void Fill(Written& written, PlannedFile file) {
  written.bytes = std::move(file.bytes);
  for (const std::string& note : file.notes) written.messages += note + '\n';
}

}  // namespace

std::string Checked::Write(const std::string& format) const {
  const ReportFormat* const known = FindReportFormat(format);
  const bool is_export = known != nullptr && known->use == ReportUse::kExport;
  const ReportOptions options{.source = name,
                              .diff = diff ? &*diff : nullptr,
                              .page = OfflinePage(),
                              .find_source = SourcesNear(name),
                              .baseline = baseline_name};
  return WrittenBy(
      ReportFormatNamed(format, is_export ? ReportUse::kExport : ReportUse::kCheck).write, *plan,
      options);
}

std::string Checked::WriteDiff(const std::string& format) const {
  if (!diff) throw InputError("", "there is no baseline");
  return WrittenBy(DiffFormatNamed(format).write, *diff,
                   ReportOptions{.find_source = SourcesNear(name)});
}

bool Checked::DiffPasses(bool gate) const { return diff && memreuse::DiffPasses(*diff, gate); }

Checked Check(File input, std::optional<File> plan, std::optional<File> baseline,
              const ReadOptions& read, bool strict, const std::vector<std::string>& budgets,
              const std::optional<std::string>& total_budget, std::uint64_t max_findings) {
  CheckOptions options{
      .strict = strict, .budgets = BudgetsOf("budget", budgets), .max_findings = max_findings};
  if (total_budget) {
    options.total_budget = InFile("total_budget", [&] { return ParseSize(*total_budget); });
  }
  Checked checked{.name = input.first};
  checked.plan = CheckInput(LoadedForReport(std::move(input), read, std::move(plan)), options);
  if (baseline) {
    checked.baseline_name = baseline->first;
    const auto earlier = CheckBaseline(LoadedForReport(std::move(*baseline), read), options);
    checked.diff = DiffPlans(*earlier, *checked.plan);
  }
  return checked;
}

Written Plan(File input, const ReadOptions& read, const std::string& format,
             const std::string& planner, double time_limit_seconds,
             const std::vector<std::string>& capacities, bool reorder, bool reproducible,
             unsigned threads) {
  const PlanOptions options{.time_limit_seconds = time_limit_seconds,
                            .capacities = BudgetsOf("capacity", capacities),
                            .reproducible = reproducible,
                            .threads = threads,
                            .reorder = reorder,
                            .cancel = AnnounceSearch()};
  const Planner& chosen = PlannerNamed(planner);
  const LoadedInput loaded = Loaded(std::move(input), read);
  RequireWritableAs(format, loaded);
  const PlanResult result = PlanInput(loaded, chosen, options);
  Written written{.status = std::string(PlanStatusName(result.status)),
                  .messages = WrittenBy(DescribePlan, chosen, result)};
  if (result.status == PlanStatus::kPlanned && result.document) {
    Fill(written, WriteAs(format, loaded, *result.document));
  }
  return written;
}

Written Fix(File input, std::optional<File> plan, const ReadOptions& read,
            const std::string& format, bool syncs, bool moves,
            const std::vector<std::string>& budgets, double time_limit_seconds) {
  const FixOptions options{.syncs = syncs,
                           .moves = moves,
                           .budgets = BudgetsOf("budget", budgets),
                           .time_limit_seconds = time_limit_seconds,
                           .cancel = AnnounceSearch()};
  const LoadedInput loaded = Loaded(std::move(input), read, std::move(plan));
  RequireWritableAs(format, loaded);
  const FixResult result = FixInput(loaded, options);
  Written written{.status = std::string(FixStatusName(result.status)),
                  .messages = WrittenBy(DescribeFix, result)};
  if (result.document) Fill(written, WriteAs(format, loaded, *result.document, options.budgets));
  return written;
}

Written Convert(File input, const ReadOptions& read, const std::string& format) {
  const LoadedInput loaded = Loaded(std::move(input), read);
  Written written;
  Fill(written, WriteAs(format, loaded, ConvertInput(loaded)));
  return written;
}

std::string Compare(File input, const ReadOptions& read, double time_limit_seconds,
                    const std::vector<std::string>& capacities, bool reproducible) {
  const PlanOptions options{.time_limit_seconds = time_limit_seconds,
                            .capacities = BudgetsOf("capacity", capacities),
                            .reproducible = reproducible,
                            .cancel = AnnounceSearch()};
  return WrittenBy(ComparisonWriter("json"),
                   CompareOnInput(Loaded(std::move(input), read), options));
}

}  // namespace memreuse::python
