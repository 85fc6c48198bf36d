#include "cli/client/listing_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/reports/diff/wording.h"
#include "checker/support/text.h"

namespace memreuse::client {
namespace {

std::string ShortCommit(const Entry& entry, const char* pointer) {
  const std::string id = Cell(entry, pointer);
  const bool is_hash = id.size() >= 40 && id.find_first_not_of("0123456789abcdef") == id.npos;
  return is_hash ? id.substr(0, 10) : id;
}

// Wraps round rather than overflows, which no real plan comes near.
std::uint64_t SumOf(const Entry& arenas, const char* key) {
  std::uint64_t sum = 0;
  for (const Entry& arena : arenas) sum += arena.at(key).get<std::uint64_t>();
  return sum;
}

using Phrases = std::vector<std::string>;

void AddOnce(const std::string& phrase, Phrases& phrases) {
  if (!phrase.empty() && std::ranges::find(phrases, phrase) == phrases.end()) {
    phrases.push_back(phrase);
  }
}

std::string ListAt(const Entry& entry, const char* key, std::string_view separator) {
  return fmt::to_string(fmt::join(entry.value(key, Phrases()), separator));
}

// The field `pointer` of each acceptance that stands.
Phrases OfAcceptances(const Entry& owner, const char* pointer) {
  Phrases values;
  for (const Entry& acceptance : owner.value("acceptances", Entry::array())) {
    if (Cell(acceptance, "/withdrawn").empty()) AddOnce(Cell(acceptance, pointer), values);
  }
  return values;
}

std::string AcceptedBy(const Entry& owner) {
  const Phrases names = OfAcceptances(owner, "/by");
  return names.empty() ? "accepted" : fmt::format("accepted by {}", fmt::join(names, ", "));
}

std::string RunStatus(const Entry& run) {
  const Entry& comparison = run.at("comparison");
  std::string status = Cell(comparison, "/status");
  if (const std::string rules = ListAt(run, "rules", ", "); !rules.empty()) {
    status += " (" + rules + ")";
  }
  if (!Cell(comparison, "/accepted").empty()) {
    status += (comparison.at("gate") == "pass" ? ", " : ", partly ") + AcceptedBy(comparison);
  }
  if (run.at("nondeterministic") == true) status += ", non-deterministic";
  return status;
}

std::string RegressionState(const Entry& entry) {
  const std::string state = Cell(entry, "/state");
  const std::string resolving_commit = ShortCommit(entry, "/mended/commit");
  if (state == "mended" && !resolving_commit.empty()) return "mended by " + resolving_commit;
  return state == "accepted" ? AcceptedBy(entry) : state;
}

std::string RegressionDetail(const Entry& entry) {
  Phrases phrases;
  AddOnce(ListAt(entry, "rules", ", "), phrases);
  AddOnce(Cell(entry, "/cause"), phrases);
  if (entry.at("kind") == "over-budget") AddOnce(Cell(entry, "/message"), phrases);
  if (entry.value("failing_between", false)) phrases.emplace_back("failing commits lie between");
  for (const std::string& note : OfAcceptances(entry, "/note")) phrases.push_back(Quote(note));
  return fmt::to_string(fmt::join(phrases, "; "));
}

}  // namespace

std::string Cell(const Entry& entry, const char* pointer) {
  const Entry::json_pointer place(pointer);
  if (!entry.contains(place) || entry[place].is_null()) return "";
  return entry[place].is_string() ? entry[place].get<std::string>() : entry[place].dump();
}

Table RunTable(const Entry& runs) {
  Table table{{{"RUN", true},
               {"TIME"},
               {"SERIES"},
               {"BRANCH"},
               {"COMMIT"},
               {"VERDICT"},
               {"BYTES", true},
               {"LOWER BOUND", true},
               {"CHANGE", true},
               {"BASELINE"},
               {"STATUS"}}};
  for (const Entry& run : runs) {
    const Entry& changes = run.at("comparison").at("arenas");
    table.rows.push_back(
        {Cell(run, "/id"), Cell(run, "/time"), Cell(run, "/series"), Cell(run, "/branch"),
         ShortCommit(run, "/commit"), Cell(run, "/verdict"),
         FormatNumber(SumOf(run.at("arenas"), "size")),
         FormatNumber(SumOf(run.at("arenas"), "lower_bound")),
         changes.empty() ? ""
                         : diff::Signed(static_cast<std::int64_t>(SumOf(changes, "delta_bytes"))),
         ShortCommit(run, "/comparison/baseline/commit"), RunStatus(run)});
  }
  return table;
}

Table RunSheet(const Entry& runs) {
  Table table{{{"run", true},
               {"time"},
               {"series"},
               {"branch"},
               {"commit"},
               {"verdict"},
               {"status"},
               {"baseline_commit"},
               {"arena"},
               {"size", true},
               {"lower_bound", true},
               {"delta_bytes", true},
               {"nondeterministic"},
               {"url"},
               {"arena_name"},
               {"rules"}}};
  for (const Entry& run : runs) {
    const Entry& changes = run.at("comparison").at("arenas");
    for (const Entry& arena : run.at("arenas")) {
      const auto change = std::find_if(changes.begin(), changes.end(), [&](const Entry& entry) {
        return entry.at("id") == arena.at("id");
      });
      table.rows.push_back({Cell(run, "/id"), Cell(run, "/time"), Cell(run, "/series"),
                            Cell(run, "/branch"), Cell(run, "/commit"), Cell(run, "/verdict"),
                            Cell(run, "/comparison/status"),
                            Cell(run, "/comparison/baseline/commit"), Cell(arena, "/id"),
                            Cell(arena, "/size"), Cell(arena, "/lower_bound"),
                            change == changes.end() ? "" : Cell(*change, "/delta_bytes"),
                            Cell(run, "/nondeterministic"), Cell(run, "/url"), Cell(arena, "/name"),
                            ListAt(run, "rules", " ")});
    }
  }
  return table;
}

Table RegressionTable(const Entry& regressions) {
  Table table{{{"RUN", true},
               {"TIME"},
               {"SERIES"},
               {"BRANCH"},
               {"COMMIT"},
               {"KIND"},
               {"ARENA"},
               {"CHANGE", true},
               {"BASELINE"},
               {"STATE"},
               {"DETAIL"}}};
  for (const Entry& entry : regressions) {
    const Entry& delta = entry.at("delta_bytes");
    const std::string name = Cell(entry, "/arena_name");
    table.rows.push_back({Cell(entry, "/run"), Cell(entry, "/time"), Cell(entry, "/series"),
                          Cell(entry, "/branch"), ShortCommit(entry, "/commit"),
                          Cell(entry, "/kind"), name.empty() ? Cell(entry, "/arena") : name,
                          delta.is_null() ? "" : diff::Signed(delta.get<std::int64_t>()),
                          ShortCommit(entry, "/baseline_commit") +
                              (entry.at("against") == "pinned" ? " (pinned)" : ""),
                          RegressionState(entry), RegressionDetail(entry)});
  }
  return table;
}

Table RegressionSheet(const Entry& regressions) {
  Table table{{{"run", true},
               {"time"},
               {"series"},
               {"branch"},
               {"commit"},
               {"kind"},
               {"arena"},
               {"delta_bytes", true},
               {"size", true},
               {"budget", true},
               {"against"},
               {"baseline_commit"},
               {"state"},
               {"url"}}};
  for (const Entry& entry : regressions) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const TableColumn& column : table.columns) {
      row.push_back(Cell(entry, ("/" + column.title).c_str()));
    }
    row.push_back(Cell(entry, "/mended/commit"));
    row.push_back(Cell(entry, "/accepted/note"));
    row.push_back(fmt::to_string(fmt::join(OfAcceptances(entry, "/by"), ", ")));
    row.push_back(Cell(entry, "/arena_name"));
    row.push_back(ListAt(entry, "rules", " "));
    row.push_back(Cell(entry, "/failing_between"));
    row.push_back(Cell(entry, "/cause"));
  }
  table.columns.insert(table.columns.end(), {{"mended_commit"},
                                             {"accepted_note"},
                                             {"accepted_by"},
                                             {"arena_name"},
                                             {"rules"},
                                             {"failing_between"},
                                             {"cause"}});
  return table;
}

}  // namespace memreuse::client
