// One PostgreSQL connection, with its statements prepared once.
//
// Round trips are most of an operation's time, so it saves them in three ways. Statements whose
// answer nobody waits for go out with the next query, in libpq's pipeline mode; so do prefetched
// queries; and a query's answer is used again until the transaction writes, locks or ends.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/store/sql.h"

struct pg_conn;
struct pg_result;

namespace memreuse::store {

class PostgresConnection final : public Sql {
 public:
  // Throws InputError for a URL that cannot be parsed. No error holds the password.
  PostgresConnection(const std::string& url, std::chrono::milliseconds lock_wait);

  Engine engine() const override { return Engine::kPostgres; }
  Rows Select(Statement statement, SqlValues values) override;
  void Execute(Statement statement, SqlValues values) override;
  void Scan(const std::string& query, int batch, const std::function<void(Rows&)>& visit) override;
  void Lock(Guard guard, std::int64_t id) override;

  void RunScript(const std::string& statements);
  // Runs `work` between `begin` and COMMIT, or rolls it back and throws.
  void Transact(const char* begin, const std::function<void(Sql&)>& work);
  // False after any error, and once the server has hung up.
  bool Reusable() const;

 private:
  using Answer = std::shared_ptr<pg_result>;

  void SelectAhead(Statement statement, SqlValues values) override;
  Rows ExecuteReturning(Statement statement, SqlValues values) override;

  // The answer will be kept under `key`, unless that is empty.
  void Send(std::string_view text, SqlValues values, std::string key);
  // Waits for the answers to all that was sent, and returns the last.
  Answer Await();
  void ForgetAnswers();
  [[noreturn]] void Fail(const pg_result* answer);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  bool failed_ = false;
  std::map<std::string, std::string, std::less<>> prepared_;  // Names, by text.
  std::vector<std::string> awaited_;                          // The keys of Send().
  std::unordered_map<std::string, Answer> answers_;           // Null while it is awaited.
};

}  // namespace memreuse::store
