// Tokens, and what else access is decided by.
#include "server/store/database.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

std::vector<Token> ReadTokens(Rows rows) {
  std::vector<Token> tokens;
  for (Token token;
       rows.Next(token.id, token.name, token.project, token.scope, token.created, token.revoked);) {
    tokens.push_back(token);
  }
  return tokens;
}

std::optional<Owner> ReadOwner(Rows row) {
  Owner owner;
  return row.Next(owner.project, owner.is_public) ? std::optional(owner) : std::nullopt;
}

}  // namespace

Credentials Store::Authenticate(const std::optional<std::string>& token_sha256) {
  Credentials credentials;
  database_->Read([&](Sql& sql) {
    if (token_sha256) {
      const std::vector<Token> found = ReadTokens(sql.Query("valid_token", Binary{*token_sha256}));
      if (!found.empty()) credentials.token = found.front();
    }
    credentials.tokens_exist = credentials.token || sql.Query("any_token").Next();
  });
  return credentials;
}

std::optional<Owner> Store::OwnerOfProject(const std::string& name) {
  std::optional<Owner> owner;
  database_->Read([&](Sql& sql) { owner = ReadOwner(sql.Query("owner_of_project", name)); });
  return owner;
}

std::optional<Owner> Store::OwnerOfRun(RunId id) {
  std::optional<Owner> owner;
  database_->Read([&](Sql& sql) { owner = ReadOwner(sql.Query("owner_of_run", id)); });
  return owner;
}

std::int64_t Store::AddToken(const Token& token, const std::string& sha256) {
  std::int64_t id = 0;
  database_->Write([&](Sql& sql) {
    id = sql.Insert("add_token", Binary{sha256}, token.name, token.project, token.scope,
                    history::Now());
  });
  return id;
}

std::vector<Token> Store::ListTokens() {
  std::vector<Token> tokens;
  database_->Read([&](Sql& sql) { tokens = ReadTokens(sql.Query("all_tokens")); });
  return tokens;
}

bool Store::RevokeToken(std::int64_t id) {
  bool found = false;
  database_->Write(
      [&](Sql& sql) { found = sql.Change("revoke_token", history::Now(), id).has_value(); });
  return found;
}

}  // namespace memreuse::store
