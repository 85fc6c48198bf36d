// One PostgreSQL connection, with its statements prepared once.
//
// A round trip costs as much as several statements, so it saves them in four ways. Statements whose
// answer nobody waits for go out with the next query, in libpq's pipeline mode; so do prefetched
// queries; a query's answer is used again until the transaction writes, locks or ends; and a read
// is ended by the next transaction's first round trip.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "server/store/sql.h"

struct pg_conn;
struct pg_result;

namespace memreuse::store {

class PostgresConnection final : public Sql {
 public:
  using Work = std::function<void(Sql&)>;

  // Throws InputError for a URL that cannot be parsed. No error holds the password.
  PostgresConnection(const std::string& url, std::chrono::milliseconds lock_wait);

  Rows Select(std::string_view text, SqlValues values) override;
  void Execute(std::string_view text, SqlValues values) override;
  void Scan(const std::string& query, int batch, const std::function<void(Rows&)>& visit) override;
  void Lock(Guard guard, std::int64_t id) override;
  history::Timestamp Now() override;

  void RunScript(const std::string& statements);
  // Sends the query with the next. `check` may throw, before any later answer is looked at.
  void Require(std::string_view query, void (*check)(Rows));

  // Each runs `work` in a transaction, or rolls that back and throws. A read's stays open until the
  // next transaction or EndRead(), and meanwhile holds up migrations and vacuuming.
  void Read(const Work& work);
  void Write(const Work& work);
  bool read_is_open() const { return read_is_open_; }
  void EndRead();

  // False after any error, and once the server has hung up.
  bool Reusable() const;

 private:
  using Answer = std::shared_ptr<pg_result>;

  struct Awaited {
    std::string key;  // In `answers_`, unless it is empty.
    void (*check)(Rows) = nullptr;
  };

  void SelectAhead(std::string_view text, SqlValues values) override;
  Rows ExecuteReturning(std::string_view text, SqlValues values) override;

  void RunOrRollBack(const Work& work);
  const std::string& Prepare(std::string_view text, SqlValues values);  // Returns its name.
  void Send(const std::string& name, SqlValues values, Awaited awaited);
  // Sends the query unless its answer is kept or awaited, and returns the key of that.
  std::string Ask(std::string_view text, SqlValues values);
  // Waits for the answers to all that was sent, and returns the last.
  Answer Await();
  void ForgetAnswers();
  [[noreturn]] void Fail(const pg_result* answer);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  bool failed_ = false;
  bool read_is_open_ = false;
  std::set<std::pair<Guard, std::int64_t>> locks_;            // Of the present write.
  std::map<std::string, std::string, std::less<>> prepared_;  // Names, by text.
  std::vector<Awaited> awaited_;
  std::unordered_map<std::string, Answer> answers_;  // Null while it is awaited.
};

}  // namespace memreuse::store
