#include "server/store/postgres/connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <utility>

#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "server/store/errors.h"
#include "server/store/location.h"
#include "server/store/postgres/values.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kMaxAwaited = 512;
constexpr std::size_t kMaxKeptAnswers = 8192;
constexpr std::size_t kMaxKeptAnswerBytes = 8 << 10;

// Every statement is a few index searches, whatever the statistics of a young table say. A replica
// that hangs or vanishes gives up its locks. An upload is acknowledged only once it is on disk.
constexpr char kSessionSettings[] =
    "SET lock_timeout = {}; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;"
    "SET enable_bitmapscan = off; SET jit = off; SET idle_in_transaction_session_timeout = '5min';"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 2;"
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'";

// libpq would quote the URL, or take part of a password with a bare @ or / for the host's name.
void CheckUrl(const std::string& url) {
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  const bool parsed = options != nullptr;
  PQconninfoFree(options);
  const std::size_t end_of_user = url.find_first_of("@/", url.find("://") + 3);
  // After & in place of ?, it would be part of the database's name, which the server quotes.
  const bool misplaced = url.find("password=", end_of_user) < url.find('?', end_of_user);
  if (parsed && !misplaced &&
      (end_of_user == url.npos || url.find('@', end_of_user + 1) == url.npos))
    return;
  throw InputError(DatabaseName(url),
                   "is not such as postgresql://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=require; "
                   "in a name or a password, write @ as %40, / as %2F and % as %25");
}

pg_conn* Connect(const std::string& url) {
  CheckUrl(url);
  // The URL overrides those before it.
  const std::vector<std::pair<const char*, const char*>> settings = {
      {"fallback_application_name", "memreuse"},
      {"connect_timeout", "5"},
      {"keepalives_idle", "10"},
      {"keepalives_interval", "5"},
      {"tcp_user_timeout", "20000"},
      {"target_session_attrs", "read-write"},
      {"dbname", url.c_str()},
      {"client_encoding", "UTF8"},
      {nullptr, nullptr}};
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key);
    values.push_back(value);
  }
  return PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1);
}

std::string AnswerKey(std::string_view text, SqlValues values) {
  std::string key(text);
  for (const SqlValue& value : values) {
    const std::string bytes = EncodeForPostgres(value);
    key.append(value.null ? "-" : ":")
        .append(std::to_string(bytes.size()))
        .append(":")
        .append(bytes);
  }
  return key;
}

bool Succeeded(const pg_result* answer) {
  return PQresultStatus(answer) == PGRES_COMMAND_OK || PQresultStatus(answer) == PGRES_TUPLES_OK;
}

}  // namespace

PostgresConnection::PostgresConnection(const std::string& url, std::chrono::milliseconds lock_wait)
    : connection_(Connect(url), PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) Fail(nullptr);
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char*) {}, nullptr);
  RunScript(fmt::format(kSessionSettings, lock_wait.count()));
}

void PostgresConnection::Fail(const pg_result* answer) {
  using Kind = StorageError::Kind;
  failed_ = true;
  const char* code = PQresultErrorField(answer, PG_DIAG_SQLSTATE);
  const std::string_view state = code != nullptr ? code : "08";
  const char* primary = PQresultErrorField(answer, PG_DIAG_MESSAGE_PRIMARY);
  const std::string_view text = primary != nullptr ? primary : PQerrorMessage(connection_.get());
  const std::string cause = Printable(text.substr(0, text.find('\n')));
  if (state == "55P03") {
    throw StorageError(Kind::kLocked, "the database is locked by another process");
  }
  if (state == "53100") throw StorageError(Kind::kFull, "the database's disk is full");
  // The connection, the server's resources, and a shutdown.
  if (state.starts_with("08") || state.starts_with("53") || state.starts_with("57")) {
    throw StorageError(Kind::kUnavailable, "the database is unavailable: " + cause);
  }
  throw StorageError(Kind::kFailed, "the database failed: " + cause);
}

bool PostgresConnection::Reusable() const {
  // To an idle connection the server says only that it is going.
  pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
  return !failed_ && poll(&socket, 1, 0) == 0;
}

void PostgresConnection::Send(std::string_view text, SqlValues values, std::string key) {
  if (awaited_.size() >= kMaxAwaited) Await();
  const int count = static_cast<int>(values.size());
  auto found = prepared_.find(text);
  if (found == prepared_.end()) {
    std::vector<Oid> types;
    for (const SqlValue& value : values) types.push_back(PostgresTypeOf(value));
    found = prepared_.emplace(text, std::to_string(prepared_.size())).first;
    if (PQsendPrepare(connection_.get(), found->second.c_str(), found->first.c_str(), count,
                      types.data()) == 0) {
      Fail(nullptr);
    }
    awaited_.emplace_back();
  }
  std::vector<std::string> encoded(count);
  std::vector<const char*> starts(count);
  std::vector<int> sizes(count);
  const std::vector<int> binary(count, 1);
  for (int i = 0; i < count; ++i) {
    encoded[i] = EncodeForPostgres(values[i]);
    starts[i] = values[i].null ? nullptr : encoded[i].data();
    sizes[i] = static_cast<int>(encoded[i].size());
  }
  if (PQsendQueryPrepared(connection_.get(), found->second.c_str(), count, starts.data(),
                          sizes.data(), binary.data(), /*resultFormat=*/1) == 0) {
    Fail(nullptr);
  }
  awaited_.push_back(std::move(key));
}

PostgresConnection::Answer PostgresConnection::Await() {
  const auto next = [this] { return Answer(PQgetResult(connection_.get()), PQclear); };
  if (PQpipelineSync(connection_.get()) == 0) Fail(nullptr);
  Answer last;
  for (const std::string& key : std::exchange(awaited_, {})) {
    last = next();
    if (!Succeeded(last.get())) Fail(last.get());
    // A null ends each statement's answers.
    if (const Answer more = next()) Fail(more.get());
    const auto kept = answers_.find(key);
    if (kept == answers_.end()) continue;
    if (PQresultMemorySize(last.get()) <= kMaxKeptAnswerBytes) {
      kept->second = last;
    } else {
      answers_.erase(kept);
    }
  }
  if (const Answer end = next(); PQresultStatus(end.get()) != PGRES_PIPELINE_SYNC) Fail(end.get());
  return last;
}

void PostgresConnection::ForgetAnswers() {
  if (answers_.empty()) return;
  answers_.clear();
  for (std::string& key : awaited_) key.clear();
}

void PostgresConnection::SelectAhead(Statement statement, SqlValues values) {
  if (answers_.size() >= kMaxKeptAnswers) ForgetAnswers();
  std::string key = AnswerKey(statement.postgres, values);
  if (answers_.try_emplace(key).second) Send(statement.postgres, values, std::move(key));
}

Rows PostgresConnection::Select(Statement statement, SqlValues values) {
  if (answers_.size() >= kMaxKeptAnswers) ForgetAnswers();
  const std::string key = AnswerKey(statement.postgres, values);
  auto kept = answers_.find(key);
  if (kept != answers_.end() && !kept->second) {
    Await();
    kept = answers_.find(key);
  }
  if (kept != answers_.end()) return RowsOfPostgres(kept->second);
  answers_.try_emplace(key);
  Send(statement.postgres, values, key);
  return RowsOfPostgres(Await());
}

void PostgresConnection::Execute(Statement statement, SqlValues values) {
  ForgetAnswers();
  Send(statement.postgres, values, "");
}

Rows PostgresConnection::ExecuteReturning(Statement statement, SqlValues values) {
  Execute(statement, values);
  return RowsOfPostgres(Await());
}

void PostgresConnection::Scan(const std::string& query, int batch,
                              const std::function<void(Rows&)>& visit) {
  Run("DECLARE scan NO SCROLL CURSOR FOR " + query);
  // Not prepared, since its columns are those of the cursor.
  const std::string fetch = fmt::format("FETCH {} FROM scan", batch);
  for (bool more = true; more;) {
    if (PQsendQueryParams(connection_.get(), fetch.c_str(), 0, nullptr, nullptr, nullptr, nullptr,
                          /*resultFormat=*/1) == 0) {
      Fail(nullptr);
    }
    awaited_.emplace_back();
    const Answer answer = Await();
    more = PQntuples(answer.get()) == batch;
    Rows rows = RowsOfPostgres(answer);
    visit(rows);
  }
  Run("CLOSE scan");
}

void PostgresConnection::Lock(Guard guard, std::int64_t id) {
  // Advisory locks, of which the projects have the positive ones.
  if (guard == Guard::kKeepFiles) return Run("SELECT pg_advisory_xact_lock_shared(-1)");
  const std::int64_t other = guard == Guard::kDropFiles ? -1 : -2;
  Run("SELECT pg_advisory_xact_lock($1)", guard == Guard::kProject ? id : other);
}

void PostgresConnection::RunScript(const std::string& statements) {
  ForgetAnswers();
  if (!awaited_.empty()) Await();
  // A pipeline takes statements only one by one.
  PQexitPipelineMode(connection_.get());
  const Answer answer(PQexec(connection_.get(), statements.c_str()), PQclear);
  if (!Succeeded(answer.get()) || PQenterPipelineMode(connection_.get()) == 0) Fail(answer.get());
}

void PostgresConnection::Transact(const char* begin, const std::function<void(Sql&)>& work) {
  std::exception_ptr error;
  try {
    Run(begin);
    work(*this);
  } catch (...) {
    // The server rolls back when the connection is closed.
    if (failed_) throw;
    error = std::current_exception();
  }
  Run(error ? "ROLLBACK" : "COMMIT");
  Await();
  if (error) std::rethrow_exception(error);
}

}  // namespace memreuse::store
