// The table of routes, and their handlers. schema/openapi.json describes the same table, and a test
// checks that they agree.
#pragma once

#include <span>
#include <string_view>

#include "server/api/call.h"

namespace memreuse::api {

enum class Body : std::uint8_t { kNone, kSettings, kFile };

struct RouteEntry {
  std::string_view method;
  std::string_view pattern;
  // Needed on the project or the run that the pattern names; where it names neither, any token.
  store::Scope scope = store::Scope::kRead;
  // Runs in the pool for queries if it is a GET, for checks if it takes a file, else for changes.
  void (*handle)(const CallPtr& call) = nullptr;
  std::string parameters;  // Space-separated.
  Body body = Body::kNone;
};

std::span<const RouteEntry> Routes();

// upload_routes.cc
void PostCheck(const CallPtr& call);
void PostRun(const CallPtr& call);

// run_routes.cc
void GetRun(const CallPtr& call);
void DeleteRun(const CallPtr& call);
void PostJob(const CallPtr& call);
void GetJob(const CallPtr& call);
store::Job RequireJob(const Call& call);  // The one that the path names.

// commit_routes.cc
void GetCommit(const CallPtr& call);
void GetNearestCommit(const CallPtr& call);
void AcceptCommit(const CallPtr& call);
void AcceptRun(const CallPtr& call);
void WithdrawAcceptance(const CallPtr& call);

// file_routes.cc
void GetInput(const CallPtr& call);
void GetReport(const CallPtr& call);
void GetDiff(const CallPtr& call);

// new_plan_routes.cc
void PostReplan(const CallPtr& call);
void PostReplanDocument(const CallPtr& call);
void GetJobDocument(const CallPtr& call);

// inputs_route.cc
void PostInputs(const CallPtr& call);

// project_routes.cc
void ListProjects(const CallPtr& call);
void GetProject(const CallPtr& call);
void PatchProject(const CallPtr& call);
void ListSeries(const CallPtr& call);
void ListBranches(const CallPtr& call);
void ListRuns(const CallPtr& call);
void ListRegressions(const CallPtr& call);

// badge_route.cc
void GetBadge(const CallPtr& call);

// service_routes.cc
void GetService(const CallPtr& call);
void GetOpenApi(const CallPtr& call);
void GetHealth(const CallPtr& call);
void GetReadiness(const CallPtr& call);
void GetMetrics(const CallPtr& call);
void GetPageFile(const CallPtr& call);  // Not in the table: any other path is tried as one.

}  // namespace memreuse::api
