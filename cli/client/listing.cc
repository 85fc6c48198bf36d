#include "cli/client/listing.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "checker/reports/diff/wording.h"
#include "checker/support/table.h"
#include "checker/support/text.h"

namespace memreuse::client {
namespace {

using Entry = nlohmann::ordered_json;

// A string or a number as it is; nothing for what is null or missing.
std::string Cell(const Entry& entry, const char* pointer) {
  const Entry::json_pointer place(pointer);
  if (!entry.contains(place) || entry[place].is_null()) return "";
  return entry[place].is_string() ? entry[place].get<std::string>() : entry[place].dump();
}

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
    std::string status = Cell(run, "/comparison/status");
    if (!Cell(run, "/comparison/accepted").empty()) status += ", accepted";
    if (run.at("nondeterministic") == true) status += ", non-deterministic";
    table.rows.push_back(
        {Cell(run, "/id"), Cell(run, "/time"), Cell(run, "/series"), Cell(run, "/branch"),
         ShortCommit(run, "/commit"), Cell(run, "/verdict"),
         FormatNumber(SumOf(run.at("arenas"), "size")),
         FormatNumber(SumOf(run.at("arenas"), "lower_bound")),
         changes.empty() ? ""
                         : diff::Signed(static_cast<std::int64_t>(SumOf(changes, "delta_bytes"))),
         ShortCommit(run, "/comparison/baseline/commit"), status});
  }
  return table;
}

// A row for each arena of each run.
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
               {"url"}}};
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
                            Cell(run, "/nondeterministic"), Cell(run, "/url")});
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
               {"STATE"}}};
  for (const Entry& entry : regressions) {
    const Entry& delta = entry.at("delta_bytes");
    std::string state = Cell(entry, "/state");
    const std::string resolving_commit = ShortCommit(entry, "/mended/commit");
    const std::string note = Cell(entry, "/accepted/note");
    if (state == "mended" && !resolving_commit.empty()) state += " by " + resolving_commit;
    if (state == "accepted" && !note.empty()) state += ": " + note;
    table.rows.push_back({Cell(entry, "/run"), Cell(entry, "/time"), Cell(entry, "/series"),
                          Cell(entry, "/branch"), ShortCommit(entry, "/commit"),
                          Cell(entry, "/kind"), Cell(entry, "/arena"),
                          delta.is_null() ? "" : diff::Signed(delta.get<std::int64_t>()),
                          ShortCommit(entry, "/baseline_commit") +
                              (entry.at("against") == "pinned" ? " (pinned)" : ""),
                          state});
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
  }
  table.columns.insert(table.columns.end(), {{"mended_commit"}, {"accepted_note"}});
  return table;
}

Listing Gather(const ServiceClient& service, const ListRequest& request) {
  constexpr std::uint64_t kPageSize = 1000;
  const bool runs = request.what == Listed::kRuns;
  const std::string key = runs ? "runs" : "regressions";
  Entry entries = Entry::array();
  std::string cursor = request.cursor;
  do {
    const std::uint64_t wanted = request.limit == 0 ? kPageSize : request.limit - entries.size();
    Query query = request.filters;
    query.emplace_back("limit", std::to_string(std::min(wanted, kPageSize)));
    if (!cursor.empty()) query.emplace_back("cursor", cursor);
    Entry page = Entry::parse(
        service.Get("/projects/" + PercentEncoded(request.project) + "/" + key, query));
    for (Entry& entry : page.at(key)) entries.push_back(std::move(entry));
    if (!cursor.empty() && Cell(page, "/next") == cursor) throw service.NotTheService();
    cursor = Cell(page, "/next");
  } while (!cursor.empty() && (request.limit == 0 || entries.size() < request.limit));

  std::ostringstream out;
  if (request.format == "json") {
    out << Entry{{key, entries}, {"next", cursor.empty() ? Entry() : Entry(cursor)}} << '\n';
  } else if (request.format == "csv") {
    WriteCsv(runs ? RunSheet(entries) : RegressionSheet(entries), out);
  } else if (!entries.empty()) {
    WriteTable(runs ? RunTable(entries) : RegressionTable(entries), out);
  }
  return {.text = std::move(out).str(), .count = entries.size(), .next = cursor};
}

}  // namespace

Listing List(const ServiceClient& service, const ListRequest& request) {
  try {
    return Gather(service, request);
  } catch (const Entry::exception&) {
    throw service.NotTheService();
  }
}

}  // namespace memreuse::client
