#include "server/api/routes.h"

namespace memreuse::api {
namespace {

std::vector<RouteEntry> MakeRoutes() {
  using enum store::Scope;
  const std::string check =
      "strict budget total_budget max_findings input_format in_place inclusive_ends target planner";
  const std::string page = "series branch commit since until limit cursor";
  return {
      {"POST", "/api/v1/check", kRead, PostCheck,
       check + " format kernels source part skip_other_data", Body::kFile},
      {"POST", "/api/v1/inputs", kRead, PostInputs, "", Body::kFile},
      {"POST", "/api/v1/replan", kRead, PostReplan, check + " kind part source", Body::kFile},
      {"POST", "/api/v1/replan/document", kRead, PostReplanDocument,
       check + " kind part source format", Body::kFile},
      {"GET", "/api/v1/service", kNone, GetService},
      {"GET", "/api/v1/openapi.json", kNone, GetOpenApi},
      // It needs a token unless some project is public, which the handler finds out.
      {"GET", "/api/v1/projects", kNone, ListProjects},
      {"GET", "/api/v1/projects/{project}", kRead, GetProject},
      {"PATCH", "/api/v1/projects/{project}", kAdmin, PatchProject, "", Body::kSettings},
      {"GET", "/api/v1/projects/{project}/series", kRead, ListSeries,
       "series branch q sort trouble limit cursor"},
      {"GET", "/api/v1/projects/{project}/branches", kRead, ListBranches, "series q limit"},
      {"POST", "/api/v1/projects/{project}/runs", kWrite, PostRun,
       check + " series branch commit ancestors base time gate source signature default_branch",
       Body::kFile},
      {"GET", "/api/v1/projects/{project}/runs", kRead, ListRuns, page + " q verdict"},
      {"GET", "/api/v1/projects/{project}/regressions", kRead, ListRegressions,
       page + " kind state"},
      {"GET", "/api/v1/projects/{project}/commits/{commit}", kRead, GetCommit, "branch"},
      {"POST", "/api/v1/projects/{project}/commits/{commit}/accept", kWrite, AcceptCommit,
       "branch series arena note", Body::kSettings},
      {"GET", "/api/v1/projects/{project}/nearest-commit", kRead, GetNearestCommit,
       "commits branch"},
      {"GET", "/api/v1/projects/{project}/badge.svg", kRead, GetBadge, "series branch arena label"},
      {"GET", "/api/v1/runs/{id}", kRead, GetRun},
      {"DELETE", "/api/v1/runs/{id}", kAdmin, DeleteRun},
      {"GET", "/api/v1/runs/{id}/input", kRead, GetInput},
      {"GET", "/api/v1/runs/{id}/reports/{name}", kRead, GetReport, "planner kernels source base"},
      {"GET", "/api/v1/runs/{id}/diff", kRead, GetDiff, "base format"},
      {"POST", "/api/v1/runs/{id}/accept", kWrite, AcceptRun, "note arena", Body::kSettings},
      {"DELETE", "/api/v1/runs/{id}/accept", kWrite, WithdrawAcceptance},
      {"POST", "/api/v1/runs/{id}/jobs/{kind}", kWrite, PostJob, "time_limit"},
      {"GET", "/api/v1/runs/{id}/jobs/{kind}", kRead, GetJob},
      {"GET", "/api/v1/runs/{id}/jobs/{kind}/document", kRead, GetJobDocument, "format"},
      {"GET", "/healthz", kNone, GetHealth},
      {"GET", "/readyz", kNone, GetReadiness},
      {"GET", "/metrics", kRead, GetMetrics},
  };
}

}  // namespace

std::span<const RouteEntry> Routes() {
  static const std::vector<RouteEntry> kRoutes = MakeRoutes();
  return kRoutes;
}

}  // namespace memreuse::api
