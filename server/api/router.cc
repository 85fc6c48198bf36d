#include "server/api/router.h"

#include <fmt/core.h>

#include "checker/support/text.h"
#include "server/api/access.h"
#include "server/api/names.h"
#include "server/api/routes.h"
#include "server/http/target.h"

namespace memreuse::api {
namespace {

constexpr std::uint64_t kMaxSettingsBytes = 1 << 20;

// The path of --base-url, such as "/memreuse".
std::string_view PathPrefix(std::string_view base_url) {
  const std::size_t slash = base_url.find('/', base_url.find("//") + 2);
  return slash == base_url.npos ? "" : base_url.substr(slash);
}

bool FitsPattern(std::string_view pattern, const std::vector<std::string>& segments) {
  const std::vector<std::string_view> parts = http::Split(pattern.substr(1), '/');
  return std::equal(parts.begin(), parts.end(), segments.begin(), segments.end(),
                    [](std::string_view part, const std::string& segment) {
                      return part.starts_with('{') ? !segment.empty() : part == segment;
                    });
}

// Fills in what the placeholders stand for, and checks the caller's access to it.
void Authorize(Call& call, const RouteEntry& route, const std::vector<std::string>& segments) {
  const std::vector<std::string_view> parts = http::Split(route.pattern.substr(1), '/');
  bool owned = false;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] == "{project}") {
      call.project = segments[i];
      RequireProjectAccess(call, call.project, route.scope);
      CheckProjectName(call.project);
      owned = true;
    } else if (parts[i] == "{id}") {
      const std::optional<store::RunId> run = ParseId(segments[i]);
      if (!run) RequireAnyToken(call);
      if (!run) throw store::NotFound("there is no run " + Quote(segments[i]));
      call.run = *run;
      RequireRunAccess(call, call.run, route.scope);
      owned = true;
    } else if (parts[i].starts_with('{')) {
      call.name = segments[i];
    }
  }
  if (!owned && route.scope != store::Scope::kNone) RequireAnyToken(call);
}

void Admit(const CallPtr& call, const RouteEntry& route, const std::vector<std::string>& segments) {
  Authenticate(*call);
  if (const auto& token = call->credentials.token) {
    call->exchange->Label(route.pattern, std::to_string(token->id));
  }
  Authorize(*call, route, segments);
  // Image proxies add parameters of their own to a badge's address.
  if (route.handle != GetBadge) call->query.RefuseUnknown(route.parameters);
  if (route.method == "GET") return route.handle(call);

  const bool file = route.body == Body::kFile;
  ThreadPool& pool = file ? call->context.pools.checks : call->context.pools.changes;
  call->exchange->ReceiveBody(file ? call->context.options.max_body_bytes : kMaxSettingsBytes,
                              [call, &pool, &route](std::string body) {
                                call->body = std::move(body);
                                Continue(pool, call, route.handle);
                              });
}

void RouteToPage(const CallPtr& call, std::string_view method, std::string_view path) {
  if (method == "GET" && !path.starts_with("/api/")) {
    call->route = "/";
    call->exchange->Label(call->route, "");
    call->name = path == "/" ? "index.html" : path.substr(1);
    return Continue(call->context.pools.queries, call, GetPageFile);
  }
  call->Send(http::Problem(
      404, "not-found",
      fmt::format("there is no route {}; /api/v1/openapi.json lists them", Quote(path))));
}

void RouteCall(const CallPtr& call) {
  std::string_view path = call->request().path();
  if (!path.starts_with('/')) throw Refusal(400, "bad-request", "the target is not a path");
  // A proxy may pass the prefix on or strip it.
  if (const std::string_view prefix = PathPrefix(call->context.options.base_url); !prefix.empty()) {
    if (path == prefix) {
      return call->Send({.status = 308, .headers = {{"Location", std::string(prefix) + "/"}}});
    }
    if (path.starts_with(prefix) && path[prefix.size()] == '/') path.remove_prefix(prefix.size());
  }
  const std::string method = call->request().method == "HEAD" ? "GET" : call->request().method;
  const std::vector<std::string> segments = http::PathSegments(path);
  std::string allowed;
  for (const RouteEntry& route : Routes()) {
    if (!FitsPattern(route.pattern, segments)) continue;
    allowed.append(allowed.empty() ? "" : ", ").append(route.method);
    if (route.method != method) continue;
    call->route = route.pattern;
    call->changes_store = route.scope > store::Scope::kRead;
    call->exchange->Label(route.pattern, "");
    if (route.handle == GetHealth) return GetHealth(call);
    if (route.handle == GetReadiness)
      return Continue(call->context.pools.queries, call, GetReadiness);
    return Continue(call->context.pools.queries, call,
                    [&route, segments](const CallPtr& same) { Admit(same, route, segments); });
  }
  if (allowed.empty()) return RouteToPage(call, method, path);
  http::Response refusal = http::Problem(405, "method-not-allowed", "this route takes " + allowed);
  refusal.headers.emplace_back("Allow", allowed);
  call->Send(std::move(refusal));
}

}  // namespace

void Route(Context& context, const std::shared_ptr<http::Exchange>& exchange) {
  Attempt(std::make_shared<Call>(Call{context, exchange, Query(exchange->request().query())}),
          RouteCall);
}

}  // namespace memreuse::api
