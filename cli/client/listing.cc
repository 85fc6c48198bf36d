#include "cli/client/listing.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "cli/client/listing_tables.h"

namespace memreuse::client {
namespace {

// Null if the service cannot give it, as for a run whose input has been pruned.
Entry FetchDiff(const ServiceClient& service, const std::string& run, const std::string& base) {
  try {
    return Entry::parse(
        service.Get("/runs/" + run + "/diff", {{"base", base}, {"format", "json"}}));
  } catch (const ServiceError& error) {
    if (error.transient()) throw;
    return {};
  }
}

// Gives each growth the sentence that names its source line. Returns false if that would take more
// than the request's number of diffs, each of which has the service load two plans.
bool AddCauses(const ServiceClient& service, const ListRequest& request, Entry& regressions) {
  std::map<std::pair<std::string, std::string>, Entry> diffs;
  for (Entry& entry : regressions) {
    const std::pair runs(Cell(entry, "/run"), Cell(entry, "/baseline_run"));
    if (entry.at("kind") != "grew" || runs.second.empty()) continue;
    if (!diffs.contains(runs)) {
      if (diffs.size() == request.causes) return false;
      diffs[runs] = FetchDiff(service, runs.first, runs.second);
    }
    for (const Entry& arena : diffs[runs]["arenas"]) {
      if (Cell(arena, "/new/id") == Cell(entry, "/arena")) {
        entry["cause"] = SentenceOf(arena, request.rename);
      }
    }
  }
  return true;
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
    Entry page = Entry::parse(service.Get(ProjectRoute(request.project) + "/" + key, query));
    for (Entry& entry : page.at(key)) entries.push_back(std::move(entry));
    if (!cursor.empty() && Cell(page, "/next") == cursor) throw service.NotTheService();
    cursor = Cell(page, "/next");
  } while (!cursor.empty() && (request.limit == 0 || entries.size() < request.limit));

  std::ostringstream out;
  const bool all_causes = runs || AddCauses(service, request, entries);
  if (request.format == "json") {
    out << Entry{{key, entries}, {"next", cursor.empty() ? Entry() : Entry(cursor)}} << '\n';
  } else if (request.format == "csv") {
    WriteCsv(runs ? RunSheet(entries) : RegressionSheet(entries), out);
  } else if (!entries.empty()) {
    WriteTable(runs ? RunTable(entries) : RegressionTable(entries), out);
  }
  return {.text = std::move(out).str(),
          .count = entries.size(),
          .next = cursor,
          .lacks_causes = !all_causes};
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
