// Projects, their settings, and the lists of their series, branches, runs and regressions.
#include <fmt/core.h>

#include <charconv>

#include "server/api/access.h"
#include "server/api/json_input.h"
#include "server/api/routes.h"
#include "server/api/views.h"
#include "server/http/target.h"

namespace memreuse::api {
namespace {

constexpr std::uint64_t kDefaultPageSize = 100;
constexpr std::uint64_t kMaxPageSize = 1000;

[[noreturn]] void RefuseCursor() { Query::Refuse("cursor", "it is not the `next` of this list"); }

std::string CursorText(const store::Cursor& cursor) {
  return fmt::format("{}_{}_{}", cursor.corrected_time, cursor.run, cursor.position);
}

std::string CursorText(const store::SeriesCursor& cursor) {
  return (cursor.rank == 0 ? "" : fmt::format("{}_", cursor.rank)) + store::Hex(cursor.name);
}

std::int64_t ParseCursorNumber(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) RefuseCursor();
  return number;
}

store::Cursor ParseCursor(std::string_view text) {
  const std::vector<std::string_view> parts = http::Split(text, '_');
  if (parts.size() != 3) RefuseCursor();
  return {ParseCursorNumber(parts[0]), ParseCursorNumber(parts[1]), ParseCursorNumber(parts[2])};
}

store::SeriesCursor ParseSeriesCursor(std::string_view text) {
  const std::vector<std::string_view> parts = http::Split(text, '_');
  if (parts.size() > 2) RefuseCursor();
  store::SeriesCursor cursor{.rank = parts.size() == 2 ? ParseCursorNumber(parts[0]) : 0};
  for (std::string_view hex = parts.back(); !hex.empty(); hex.remove_prefix(2)) {
    unsigned char byte = 0;
    if (hex.size() < 2 ||
        std::from_chars(hex.data(), hex.data() + 2, byte, 16).ptr != hex.data() + 2) {
      RefuseCursor();
    }
    cursor.name += static_cast<char>(byte);
  }
  return cursor;
}

std::size_t PageSize(const Query& query) {
  const std::uint64_t limit = query.Count("limit").value_or(kDefaultPageSize);
  if (limit == 0) Query::Refuse("limit", "it must be at least 1");
  return std::min(limit, kMaxPageSize);
}

store::HistoryFilter HistoryFilterOf(const Call& call) {
  const Query& query = call.query;
  store::HistoryFilter filter{.project = call.project,
                              .series = query.Text("series"),
                              .branch = query.Text("branch"),
                              .commit = query.Text("commit"),
                              .since = query.Time("since"),
                              .until = query.Time("until", /*end_of_day=*/true),
                              .limit = PageSize(query)};
  if (const auto cursor = query.Text("cursor")) filter.after = ParseCursor(*cursor);
  return filter;
}

template <typename Item, typename Next>
void SendPage(const Call& call, std::string_view key, const store::Page<Item, Next>& page,
              void (*write)(const Item&, const std::string&, JsonWriter&)) {
  const std::string base_url = call.BaseUrl();
  call.SendJson(200, [&](JsonWriter& json) {
    json.BeginObject().Key(key).BeginArray();
    for (const Item& item : page.items) write(item, base_url, json);
    json.EndArray().Key("next");
    page.next ? json.Value(CursorText(*page.next)) : json.Null();
    json.EndObject();
  });
}

void SendProject(const Call& call, const store::Project& project) {
  call.SendJson(200, [&](JsonWriter& json) { WriteProject(project, json); });
}

}  // namespace

void ListProjects(const CallPtr& call) {
  const std::vector<store::Project> projects =
      call->store().ListProjects([&](const store::Owner& owner) {
        return MayAccess(call->credentials, owner, store::Scope::kRead);
      });
  if (projects.empty()) RequireAnyToken(*call);
  call->SendJson(200, [&](JsonWriter& json) {
    json.BeginObject().Key("projects").BeginArray();
    for (const store::Project& project : projects) WriteProject(project, json);
    json.EndArray().EndObject();
  });
}

void GetProject(const CallPtr& call) {
  SendProject(*call, call->store().GetProject(call->project));
}

void PatchProject(const CallPtr& call) {
  SendProject(*call, call->store().UpdateSettings(call->project, [&](history::Settings& settings) {
    ApplySettingsPatch(call->body, settings);
  }));
}

void ListSeries(const CallPtr& call) {
  const Query& query = call->query;
  store::SeriesFilter filter{.project = call->project,
                             .name = query.Text("series"),
                             .search = query.Text("q"),
                             .branch = query.Text("branch"),
                             .only_trouble = query.Flag("trouble"),
                             .limit = PageSize(query)};
  if (const auto order = query.Choice("sort", {"name", "size", "trouble", "time"})) {
    filter.order = static_cast<history::SeriesOrder>(*order);
  }
  if (const auto cursor = query.Text("cursor"); cursor && !filter.name) {
    filter.from = ParseSeriesCursor(*cursor);
  }
  SendPage(*call, "series", call->store().ListSeries(filter), WriteSeries);
}

void ListBranches(const CallPtr& call) {
  const auto page = call->store().ListBranches({.project = call->project,
                                                .series = call->query.Text("series"),
                                                .search = call->query.Text("q"),
                                                .limit = PageSize(call->query)});
  call->SendJson(200, [&](JsonWriter& json) {
    json.BeginObject().Field("branches", page.items).Field("more", page.next.has_value());
    json.EndObject();
  });
}

void ListRuns(const CallPtr& call) {
  store::RunFilter filter{.history = HistoryFilterOf(*call), .search = call->query.Text("q")};
  if (const auto verdict = call->query.Choice("verdict", {"pass", "fail"})) {
    filter.passed = *verdict == 0;
  }
  SendPage(*call, "runs", call->store().ListRuns(filter), WriteRunSummary);
}

void ListRegressions(const CallPtr& call) {
  store::RegressionFilter filter{.history = HistoryFilterOf(*call)};
  if (const auto kind = call->query.Choice("kind", {"grew", "broke", "over-budget"})) {
    filter.kind = static_cast<history::RegressionKind>(*kind);
  }
  if (const auto state = call->query.Choice("state", {"open", "accepted", "mended"})) {
    filter.state = static_cast<store::RegressionState>(*state);
  }
  SendPage(*call, "regressions", call->store().ListRegressions(filter), WriteRegression);
}

}  // namespace memreuse::api
