#include "server/api/access.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "checker/support/text.h"
#include "server/api/tokens.h"

namespace memreuse::api {
namespace {

constexpr std::string_view kHowToCreateToken =
    "Create the first token on the service's machine, with the --db (or MEMREUSE_DB) that the "
    "service uses: memreuse token create --project '*' --scope admin";

// `host` is in lower case, and may end in a port.
bool NamesLoopback(const std::string& host) {
  const std::size_t end = host.starts_with('[') ? host.find(']') + 1 : host.find(':');
  const std::string name = host.substr(0, end);
  if (host.find_first_not_of(":0123456789", name.size()) != host.npos) return false;
  in_addr address{};
  return name == "localhost" || name == "[::1]" ||
         (inet_pton(AF_INET, name.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

// Any web page can send requests to loopback, even under its own host name through DNS rebinding.
void GuardOpenService(const Call& call) {
  if (!call.context.server.loopback()) {
    throw Refusal(401, "setup-required",
                  fmt::format("This service is not on loopback and has no token yet, so it serves "
                              "nothing. {}",
                              kHowToCreateToken));
  }
  const std::string host = http::LowerCase(call.request().Header("host").value_or("localhost"));
  if (!NamesLoopback(host)) {
    throw Refusal(
        403, "forbidden",
        fmt::format("Without a token this service answers only as localhost, not as {}. {}",
                    Quote(host), kHowToCreateToken));
  }
  const std::optional<std::string_view> origin = call.request().Header("origin");
  if (origin &&
      http::LowerCase(*origin) != (call.request().secure ? "https://" : "http://") + host) {
    throw Refusal(403, "forbidden",
                  "Without a token this service answers only its own page, not " + Quote(*origin));
  }
}

// Another scheme, such as the Basic of a proxy in front, is not meant for us.
std::optional<std::string> BearerToken(const http::Request& request) {
  constexpr std::string_view kScheme = "bearer ";
  std::string_view value = request.Header("authorization").value_or("");
  if (http::LowerCase(value.substr(0, kScheme.size())) != kScheme) return std::nullopt;
  value.remove_prefix(std::min(value.find_first_not_of(' ', kScheme.size()), value.size()));
  return std::string(value);
}

void RequireAccess(const Call& call, const store::Owner& owner, store::Scope scope) {
  if (MayAccess(call.credentials, owner, scope)) return;
  RequireAnyToken(call);
  const store::Token& token = call.credentials.token.value();
  if (token.project != store::Token::kAllProjects && token.project != owner.project) {
    throw Refusal(403, "forbidden", "this token is only for the project " + Quote(token.project));
  }
  throw Refusal(403, "forbidden",
                fmt::format("this needs the {} scope, and the token has {}", ScopeName(scope),
                            ScopeName(token.scope)));
}

}  // namespace

void Authenticate(Call& call) {
  const std::optional<std::string> secret = BearerToken(call.request());
  call.credentials =
      call.store().Authenticate(secret ? std::optional(store::Sha256(*secret)) : std::nullopt);
  if (!call.credentials.tokens_exist) return GuardOpenService(call);
  if (secret && !call.credentials.token) {
    throw Refusal(401, "token-required", "the token is not valid, or has been revoked");
  }
}

bool MayAccess(const store::Credentials& credentials, const store::Owner& owner,
               store::Scope scope) {
  if (!credentials.tokens_exist || (owner.is_public && scope <= store::Scope::kRead)) return true;
  const std::optional<store::Token>& token = credentials.token;
  return token && token->scope >= scope &&
         (token->project == store::Token::kAllProjects || token->project == owner.project);
}

void RequireAnyToken(const Call& call) {
  if (!call.credentials.tokens_exist || call.credentials.token) return;
  throw Refusal(401, "token-required", "this needs a token, sent as Authorization: Bearer TOKEN");
}

void RequireProjectAccess(const Call& call, const std::string& project, store::Scope scope) {
  const store::Owner as_private{.project = project};
  if (MayAccess(call.credentials, as_private, scope)) return;
  RequireAccess(call, call.store().OwnerOfProject(project).value_or(as_private), scope);
}

void RequireRunAccess(const Call& call, store::RunId run, store::Scope scope) {
  if (const auto owner = call.store().OwnerOfRun(run)) return RequireAccess(call, *owner, scope);
  RequireAnyToken(call);
  throw store::NotFound(fmt::format("there is no run {}", run));
}

}  // namespace memreuse::api
