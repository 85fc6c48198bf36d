// The SVG badge: the verdict and the size of the newest run on a branch.
#include <fmt/core.h>

#include "checker/support/text.h"
#include "server/api/routes.h"

namespace memreuse::api {
namespace {

struct BadgeValue {
  std::string text;
  std::string_view colour;  // Dark enough for white text.
};

// `verdict` is the run whose verdict is shown, and `sized` the one whose size is.
BadgeValue BadgeValueOf(const store::RunSummary& verdict, const history::Run& sized,
                        const std::optional<std::string>& arena) {
  if (!verdict.run.passed) return {"failing", "#b3261e"};
  std::optional<Bytes> size;
  for (const history::ArenaSize& entry : sized.arenas) {
    if (!arena || entry.key().IsCalled(*arena)) size = size.value_or(0) + entry.size;
  }
  if (arena && !size) return {"no such arena", "#6b6b6b"};
  const std::string text = HumanSize(size.value_or(0));
  return verdict.PassesGate() ? BadgeValue{text, "#1a7f37"}
                              : BadgeValue{text + ", regressed", "#9a5b00"};
}

BadgeValue FindBadgeValue(const Call& call) {
  store::Store& store = call.store();
  const std::optional<std::string> series = call.query.Text("series");
  const std::string branch = call.query.Text("branch").value_or(store.DefaultBranch(call.project));
  const store::Page<store::RunSummary> page = store.ListRuns(
      {.history = {.project = call.project, .series = series, .branch = branch, .limit = 1}});
  if (page.items.empty()) return {"no runs", "#6b6b6b"};
  const store::RunSummary& newest = page.items.front();
  // A project's badge must not be green because its last upload happens to be a good series.
  const store::RunSummary worst =
      series || newest.run.commit.empty()
          ? newest
          : store.GetCommit(call.project, newest.run.commit, branch).series.front();
  return BadgeValueOf(worst, newest.run, call.query.Text("arena"));
}

std::string SvgText(std::string_view text) {
  std::string escaped;
  for (const char letter : Printable(text)) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  // XML has no way to write U+FFFE and U+FFFF.
  for (const std::string_view banned : {"\uFFFE", "\uFFFF"}) {
    for (auto at = escaped.find(banned); at != escaped.npos; at = escaped.find(banned, at)) {
      escaped.replace(at, banned.size(), "\uFFFD");
    }
  }
  return escaped;
}

// In pixels, by an estimate that textLength then makes exact.
std::size_t TextWidth(std::string_view text) {
  std::size_t width = 0;
  for (const unsigned char byte : text) {
    const bool narrow = std::string_view(" .,:;!|'ijlft").find(byte) != std::string_view::npos;
    width += byte >= 0x80 || narrow ? 4 : 7;
  }
  return width;
}

std::string DrawBadge(const std::string& label, const BadgeValue& value) {
  constexpr std::size_t kMargin = 6;
  const std::size_t left = TextWidth(label) + 2 * kMargin;
  const std::size_t right = TextWidth(value.text) + 2 * kMargin;
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{total}" height="20" role="img">
<title>{label}: {value}</title>
<rect width="{total}" height="20" rx="3" fill="{colour}"/>
<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3z" fill="#444"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="{margin}" y="14" textLength="{label_width}">{label}</text>
<text x="{value_x}" y="14" textLength="{value_width}">{value}</text>
</g>
</svg>
)",
      fmt::arg("total", left + right), fmt::arg("left", left), fmt::arg("margin", kMargin),
      fmt::arg("label", SvgText(label)), fmt::arg("value", SvgText(value.text)),
      fmt::arg("colour", value.colour), fmt::arg("label_width", left - 2 * kMargin),
      fmt::arg("value_x", left + kMargin), fmt::arg("value_width", right - 2 * kMargin));
}

}  // namespace

void GetBadge(const CallPtr& call) {
  call->Send(
      {.media_type = "image/svg+xml",
       .body = DrawBadge(call->query.Name("label").value_or("memory"), FindBadgeValue(*call)),
       .headers = {{"Content-Security-Policy", "default-src 'none'"}}});
}

}  // namespace memreuse::api
