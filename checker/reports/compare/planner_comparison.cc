#include "checker/reports/compare/planner_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ostream>
#include <set>

#include "checker/planners/offline_plan.h"
#include "checker/support/input_error.h"
#include "checker/support/json_writer.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

using PlannerCells = std::array<std::string, 6>;

std::vector<PlannerRow::ArenaFigures> FiguresOf(const Report& report) {
  std::vector<PlannerRow::ArenaFigures> figures;
  figures.reserve(report.arenas.size());
  for (const ArenaReport& arena : report.arenas)
    figures.push_back({arena.id, arena.size, arena.lower_bound});
  return figures;
}

void FillRow(const Planner& planner, const Document& document, const PlanOptions& options,
             PlannerRow& row) {
  const auto start = std::chrono::steady_clock::now();
  PlanResult result = RunPlanner(planner, document, options);
  row.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  row.status = PlanStatusName(result.status);
  row.arenas = FiguresOf(result.report);
  row.proven_optimal = result.proven_optimal;
  row.notes = std::move(result.notes);
  row.reason = std::move(result.reason);
}

PlannerCells CellsOf(const PlannerRow& row) {
  PlannerCells cells = {std::string(row.name), "-", "-", "", "-", ""};
  const Bytes bound = row.LowerBound().value_or(0);
  if (const std::optional<Bytes> size = row.Size()) cells[1] = FormatNumber(*size);
  if (const std::optional<Bytes> excess = row.Excess()) {
    cells[2] = FormatNumber(*excess);
    if (bound > 0)
      cells[3] =
          fmt::format("{:.1f}%", 100.0 * static_cast<double>(*excess) / static_cast<double>(bound));
  }
  if (row.seconds) cells[4] = fmt::format("{:.3f} s", *row.seconds);
  const auto remark = [&](std::string_view text) {
    cells[5].append(cells[5].empty() ? "" : ", ").append(text);
  };
  if (row.status != "planned") remark(row.status);
  if (row.proven_optimal) remark("optimal");
  if (row.includes_padding && row.Size()) remark("includes its own padding");
  return cells;
}

void WriteCells(const std::vector<PlannerCells>& lines, std::ostream& out) {
  std::array<std::size_t, 5> widths = {};
  for (const PlannerCells& cells : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], cells[i].size());
  }
  for (const PlannerCells& cells : lines) {
    std::string line = fmt::format("{:<{}}", cells[0], widths[0]);
    for (std::size_t i = 1; i < widths.size(); ++i)
      line += fmt::format("  {:>{}}", cells[i], widths[i]);
    out << line << (cells[5].empty() ? "" : "  ") << cells[5] << '\n';
  }
}

void WriteRowJson(const PlannerRow& row, JsonWriter& json) {
  json.BeginObject()
      .Field("name", row.name)
      .Field("summary", row.summary)
      .Field("status", row.status);
  json.Field("size", row.Size()).Field("excess", row.Excess());
  json.Field("seconds",
             row.seconds ? std::optional(std::round(*row.seconds * 1e6) / 1e6) : std::nullopt);
  json.Field("includes_padding", row.includes_padding).Field("proven_optimal", row.proven_optimal);
  json.Key("arenas").BeginArray();
  for (const PlannerRow::ArenaFigures& arena : row.arenas) {
    json.BeginObject().Field("id", arena.id).Field("size", arena.size);
    json.Field("lower_bound", arena.lower_bound).EndObject();
  }
  json.EndArray().Field("notes", row.notes);
  if (!row.reason.empty()) json.Field("reason", row.reason);
  json.EndObject();
}

template <typename Figure>
std::optional<Bytes> SumOverArenas(const PlannerRow& row, Figure figure) {
  if (row.arenas.empty()) return std::nullopt;
  Bytes sum = 0;
  for (const PlannerRow::ArenaFigures& arena : row.arenas) sum += std::min(figure(arena), ~sum);
  return sum;
}

}  // namespace

std::optional<Bytes> PlannerRow::Size() const {
  return SumOverArenas(*this, [](const ArenaFigures& arena) { return arena.size; });
}

std::optional<Bytes> PlannerRow::LowerBound() const {
  return SumOverArenas(*this, [](const ArenaFigures& arena) { return arena.lower_bound; });
}

std::optional<Bytes> PlannerRow::Excess() const {
  return SumOverArenas(*this, [](const ArenaFigures& arena) {
    return arena.size - std::min(arena.size, arena.lower_bound);
  });
}

std::optional<Bytes> PlannerComparison::LowerBound() const {
  for (const PlannerRow& row : planners) {
    if (row.Size()) return row.LowerBound();
  }
  return submitted ? submitted->LowerBound() : std::nullopt;
}

PlannerComparison ComparePlanners(const Document& document, const Report* submitted,
                                  const PlanOptions& options,
                                  std::optional<double> patience_seconds) {
  PlannerComparison comparison;
  if (submitted != nullptr) {
    comparison.submitted = {.name = "submitted",
                            .summary = "The plan in the input",
                            .status = submitted->passed ? "pass" : "fail",
                            .arenas = FiguresOf(*submitted)};
  }
  double spent = 0;
  std::vector<const Planner*> planners;
  if (document.runtime_model) planners.push_back(&RuntimePlanner());
  for (const Planner& planner : Planners()) planners.push_back(&planner);
  for (const Planner* const each : planners) {
    const Planner& planner = *each;
    PlannerRow& row =
        comparison.planners.emplace_back(PlannerRow{.name = planner.name,
                                                    .summary = planner.summary,
                                                    .status = "skipped",
                                                    .includes_padding = planner.pads});
    if (patience_seconds && spent >= *patience_seconds) {
      row.reason =
          "The graph is too large to compare every planner here; use `memreuse plan --compare`.";
      continue;
    }
    try {
      FillRow(planner, document, options, row);
    } catch (const InputError& error) {
      if (comparison.planners.size() == 1) throw;
      row.reason = error.what();
    }
    spent += row.seconds.value_or(0);
  }
  return comparison;
}

void WritePlannerTable(const PlannerComparison& comparison, std::ostream& out) {
  std::vector<PlannerCells> lines = {{"planner", "arena bytes", "over the bound", "", "time", ""}};
  if (comparison.submitted) lines.push_back(CellsOf(*comparison.submitted));
  for (const PlannerRow& row : comparison.planners) lines.push_back(CellsOf(row));
  WriteCells(lines, out);
  if (const std::optional<Bytes> bound = comparison.LowerBound()) {
    const std::size_t arenas = comparison.planners.front().arenas.size();
    out << fmt::format("\nThe lower bound is {}.{}\n", FormatCount(*bound, "byte"),
                       arenas > 1 ? fmt::format(" Figures are sums over {} arenas.", arenas) : "");
  }
  std::set<std::string_view> said;
  for (const PlannerRow& row : comparison.planners) {
    if (!row.reason.empty() && said.insert(row.reason).second)
      out << row.name << ": " << row.reason << '\n';
    for (const std::string& note : row.notes) {
      if (said.insert(note).second) out << row.name << ": " << note << '\n';
    }
  }
}

void WritePlannerJson(const PlannerComparison& comparison, std::ostream& out) {
  JsonWriter json(out, 2);
  json.BeginObject()
      .Field("version", 1)
      .Field("lower_bound", comparison.LowerBound())
      .Key("submitted");
  if (comparison.submitted) {
    WriteRowJson(*comparison.submitted, json);
  } else {
    json.Null();
  }
  json.Key("planners").BeginArray();
  for (const PlannerRow& row : comparison.planners) WriteRowJson(row, json);
  json.EndArray().EndObject();
  out << '\n';
}

}  // namespace memreuse
