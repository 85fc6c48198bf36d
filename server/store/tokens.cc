// Tokens, and what else access is decided by.
#include "server/store/database.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

constexpr char kSelectTokens[] = "SELECT id, name, project, scope, created, revoked FROM tokens ";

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
    credentials.tokens_exist = sql.Query("SELECT 1 FROM tokens LIMIT 1").Next();
    if (!token_sha256) return;
    const std::vector<Token> found =
        ReadTokens(sql.Query(std::string(kSelectTokens) + "WHERE sha256 = $1 AND revoked IS NULL",
                             Binary{*token_sha256}));
    if (!found.empty()) credentials.token = found.front();
  });
  return credentials;
}

std::optional<Owner> Store::OwnerOfProject(const std::string& name) {
  std::optional<Owner> owner;
  database_->Read([&](Sql& sql) {
    owner = ReadOwner(sql.Query("SELECT name, public FROM projects WHERE name = $1", name));
  });
  return owner;
}

std::optional<Owner> Store::OwnerOfRun(RunId id) {
  std::optional<Owner> owner;
  database_->Read([&](Sql& sql) {
    owner = ReadOwner(sql.Query(
        "SELECT name, public FROM runs JOIN projects ON projects.id = project WHERE runs.id = $1",
        id));
  });
  return owner;
}

std::int64_t Store::AddToken(const Token& token, const std::string& sha256) {
  std::int64_t id = 0;
  database_->Write([&](Sql& sql) {
    id = sql.Insert(
        "INSERT INTO tokens (sha256, name, project, scope, created) VALUES ($1, $2, $3, $4, $5) "
        "RETURNING id",
        Binary{sha256}, token.name, token.project, token.scope, history::Now());
  });
  return id;
}

std::vector<Token> Store::ListTokens() {
  std::vector<Token> tokens;
  database_->Read([&](Sql& sql) {
    tokens = ReadTokens(sql.Query(std::string(kSelectTokens) + "ORDER BY id"));
  });
  return tokens;
}

bool Store::RevokeToken(std::int64_t id) {
  bool found = false;
  database_->Write([&](Sql& sql) {
    found =
        sql.Change("UPDATE tokens SET revoked = coalesce(revoked, $1) WHERE id = $2 RETURNING id",
                   history::Now(), id)
            .has_value();
  });
  return found;
}

}  // namespace memreuse::store
