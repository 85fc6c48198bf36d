#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <memory>

#include "cli/database_option.h"
#include "server/api/tokens.h"

namespace memreuse {
namespace {

struct TokenArguments {
  std::string database = kDefaultDatabase;
  std::string project;
  std::string scope;
  std::string name;
  std::uint64_t id = 0;
};

void CreateToken(const TokenArguments& typed) {
  store::Token token{.name = typed.name, .project = typed.project};
  for (const store::Scope scope :
       {store::Scope::kRead, store::Scope::kWrite, store::Scope::kAdmin}) {
    if (api::ScopeName(scope) == typed.scope) token.scope = scope;
  }
  store::Store store({.path = typed.database});
  const api::IssuedToken issued = api::IssueToken(store, token);
  std::cerr << fmt::format("Token {} is in {}, as a hash. It will not be shown again.\n", issued.id,
                           store::DatabaseName(typed.database));
  std::cout << issued.secret << '\n';
}

void ListTokens(const TokenArguments& typed) {
  const std::vector<store::Token> tokens =
      store::Store({.path = typed.database, .create = false}).ListTokens();
  std::size_t width = std::string_view("project").size();
  for (const store::Token& token : tokens) width = std::max(width, Printable(token.project).size());
  const auto row = [width](const std::string& id, const std::string& project,
                           std::string_view scope, const std::string& created,
                           std::string_view state, const std::string& name) {
    std::string line = fmt::format("{:<4}  {:<{}}  {:<5}  {:<20}  {:<7}  {}", id, project, width,
                                   scope, created, state, name);
    std::cout << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  };
  row("id", "project", "scope", "created", "state", "name");
  for (const store::Token& token : tokens) {
    row(std::to_string(token.id), Printable(token.project), api::ScopeName(token.scope),
        history::FormatTimestamp(token.created / history::kSecond * history::kSecond),
        token.revoked ? "revoked" : "valid", Printable(token.name));
  }
}

void RevokeToken(const TokenArguments& typed) {
  if (!store::Store({.path = typed.database, .create = false}).RevokeToken(typed.id)) {
    throw InputError(
        "", fmt::format("there is no token {}; `memreuse token list` shows the ids", typed.id));
  }
  std::cerr << fmt::format("Token {} is revoked.\n", typed.id);
}

}  // namespace

Command TokenCommand() {
  const auto typed = std::make_shared<TokenArguments>();
  const auto running = [typed](void (*action)(const TokenArguments&)) {
    return [typed, action] { return WithDatabase(typed->database, [&] { action(*typed); }); };
  };
  const Option database = DatabaseOption(typed->database);
  Command create{
      .name = "create",
      .summary = "Make a token, and print it alone on standard output",
      .examples = {"memreuse token create --project '*' --scope admin",
                   "memreuse token create --project vision --scope write --name ci"},
      .options =
          {database,
           {"--project", &typed->project, "NAME", "Its project; '*' for all", true},
           {"--scope", &typed->scope, "SCOPE", "What it may do", true, {"read", "write", "admin"}},
           {"--name", &typed->name, "TEXT", "Whose it is, for lists and accepted increases"}},
      .run = running(CreateToken)};
  Command list{.name = "list",
               .summary = "List the tokens, without their secrets",
               .examples = {"memreuse token list"},
               .options = {database},
               .run = running(ListTokens)};
  Command revoke{.name = "revoke",
                 .summary = "Revoke a token; a running service heeds that at once",
                 .examples = {"memreuse token revoke 3"},
                 .options = {database, {"id", &typed->id, "ID", "As `token list` shows it", true}},
                 .run = running(RevokeToken)};
  return {.name = "token",
          .summary = "Create, list and revoke the service's access tokens",
          .examples = {create.examples.back(), list.examples.back(), revoke.examples.back()},
          .subcommands = {std::move(create), std::move(list), std::move(revoke)}};
}

}  // namespace memreuse
