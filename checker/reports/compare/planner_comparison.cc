#include "checker/reports/compare/planner_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>
#include <set>

#include "checker/support/json_writer.h"
#include "checker/support/table.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// `listed_bound` is for the row whose order is its own, and which may so be below that bound.
std::vector<std::string> CellsOf(const PlannerRow& row,
                                 std::optional<Bytes> listed_bound = std::nullopt) {
  std::vector<std::string> cells = {std::string(row.name), "-", "-", "", "-", ""};
  const Bytes bound = listed_bound.value_or(row.LowerBound().value_or(0));
  if (const std::optional<Bytes> size = row.Size()) {
    const Bytes below = listed_bound ? bound - std::min(bound, *size) : 0;
    const Bytes distance = below > 0      ? below
                           : listed_bound ? *size - bound
                                          : row.Excess().value_or(0);
    const std::string sign = below > 0 ? "-" : "";
    cells[1] = FormatNumber(*size);
    cells[2] = sign + FormatNumber(distance);
    if (bound > 0) {
      cells[3] = fmt::format("{}{:.1f}%", sign,
                             100.0 * static_cast<double>(distance) / static_cast<double>(bound));
    }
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

bool PlannerComparison::AnyPlanned() const {
  return std::ranges::count(planners, "planned", &PlannerRow::status) > 0;
}

void WritePlannerTable(const PlannerComparison& comparison, std::ostream& out) {
  Table table{{{"planner"},
               {"arena bytes", true},
               {"over the bound", true},
               {"", true},
               {"time", true},
               {""}}};
  if (comparison.submitted) table.rows.push_back(CellsOf(*comparison.submitted));
  for (const PlannerRow& row : comparison.planners) table.rows.push_back(CellsOf(row));
  table.rows.push_back(CellsOf(comparison.reordered, comparison.LowerBound()));
  WriteTable(table, out);
  if (const std::optional<Bytes> bound = comparison.LowerBound()) {
    const std::size_t arenas = comparison.planners.front().arenas.size();
    out << fmt::format("\nThe lower bound is {}.{}\n", FormatCount(*bound, "byte"),
                       arenas > 1 ? fmt::format(" Figures are sums over {} arenas.", arenas) : "");
  }
  std::set<std::string_view> said;
  const auto remark_on = [&](const PlannerRow& row) {
    if (!row.reason.empty() && said.insert(row.reason).second)
      out << row.name << ": " << row.reason << '\n';
    for (const std::string& note : row.notes) {
      if (said.insert(note).second) out << row.name << ": " << note << '\n';
    }
  };
  for (const PlannerRow& row : comparison.planners) remark_on(row);
  remark_on(comparison.reordered);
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
  WriteRowJson(comparison.reordered, json.EndArray().Key("reordered"));
  json.EndObject();
  out << '\n';
}

}  // namespace memreuse
