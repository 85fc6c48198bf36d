#include "server/store/postgres/connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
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

// Every statement is a few index searches in the order in which it is written, whatever the
// statistics of a young table say. A replica that hangs or vanishes gives up its locks. An upload
// is acknowledged only once it is on disk.
constexpr char kSessionSettings[] =
    "SET lock_timeout = {}; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;"
    "SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"
    "SET enable_memoize = off; SET enable_material = off; SET join_collapse_limit = 1;"
    "SET jit = off; SET idle_in_transaction_session_timeout = '5min';"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 2;"
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'";

const Catalogue& PostgresCatalogue() {
  static constexpr std::string_view kFiles[] = {
#include "texts/postgres_statements.inc"
  };
  static const Catalogue kCatalogue(kFiles);
  return kCatalogue;
}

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

std::string AnswerKey(std::string key, SqlValues values) {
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
    : Sql(PostgresCatalogue()), connection_(Connect(url), PQfinish) {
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

const std::string& PostgresConnection::Prepare(std::string_view text, SqlValues values) {
  if (const auto found = prepared_.find(text); found != prepared_.end()) return found->second;
  std::vector<Oid> types;
  for (const SqlValue& value : values) types.push_back(PostgresTypeOf(value));
  const auto& [copy, name] = *prepared_.emplace(text, std::to_string(prepared_.size())).first;
  if (PQsendPrepare(connection_.get(), name.c_str(), copy.c_str(), static_cast<int>(types.size()),
                    types.data()) == 0) {
    Fail(nullptr);
  }
  awaited_.emplace_back();
  return name;
}

void PostgresConnection::Send(const std::string& name, SqlValues values, Awaited awaited) {
  if (awaited_.size() >= kMaxAwaited) Await();
  const int count = static_cast<int>(values.size());
  std::vector<std::string> encoded(count);
  std::vector<const char*> starts(count);
  std::vector<int> sizes(count);
  const std::vector<int> binary(count, 1);
  for (int i = 0; i < count; ++i) {
    encoded[i] = EncodeForPostgres(values[i]);
    starts[i] = values[i].null ? nullptr : encoded[i].data();
    sizes[i] = static_cast<int>(encoded[i].size());
  }
  if (PQsendQueryPrepared(connection_.get(), name.c_str(), count, starts.data(), sizes.data(),
                          binary.data(), /*resultFormat=*/1) == 0) {
    Fail(nullptr);
  }
  awaited_.push_back(std::move(awaited));
}

PostgresConnection::Answer PostgresConnection::Await() {
  const auto next = [this] { return Answer(PQgetResult(connection_.get()), PQclear); };
  failed_ = true;  // Until all answers have been read.
  if (PQpipelineSync(connection_.get()) == 0) Fail(nullptr);
  Answer last;
  for (const Awaited& awaited : std::exchange(awaited_, {})) {
    last = next();
    if (!Succeeded(last.get())) Fail(last.get());
    // A null ends each statement's answers.
    if (const Answer more = next()) Fail(more.get());
    if (awaited.check != nullptr) awaited.check(RowsOfPostgres(last));
    if (!awaited.key.empty()) answers_[awaited.key] = last;
  }
  if (const Answer end = next(); PQresultStatus(end.get()) != PGRES_PIPELINE_SYNC) Fail(end.get());
  failed_ = false;
  return last;
}

void PostgresConnection::ForgetAnswers() {
  if (answers_.empty()) return;
  answers_.clear();
  for (Awaited& awaited : awaited_) awaited.key.clear();
}

std::string PostgresConnection::Ask(std::string_view text, SqlValues values) {
  if (answers_.size() >= kMaxKeptAnswers) ForgetAnswers();
  const std::string& name = Prepare(text, values);
  std::string key = AnswerKey(name, values);
  if (answers_.try_emplace(key).second) Send(name, values, {.key = key});
  return key;
}

void PostgresConnection::SelectAhead(std::string_view text, SqlValues values) { Ask(text, values); }

Rows PostgresConnection::Select(std::string_view text, SqlValues values) {
  const std::string key = Ask(text, values);
  if (!answers_.at(key)) Await();
  const Answer answer = answers_.at(key);
  if (PQresultMemorySize(answer.get()) > kMaxKeptAnswerBytes) answers_.erase(key);
  return RowsOfPostgres(answer);
}

void PostgresConnection::Require(std::string_view query, void (*check)(Rows)) {
  Send(Prepare(query, {}), {}, {.check = check});
}

void PostgresConnection::Execute(std::string_view text, SqlValues values) {
  if (text.empty()) return;
  ForgetAnswers();
  Send(Prepare(text, values), values, {});
}

Rows PostgresConnection::ExecuteReturning(std::string_view text, SqlValues values) {
  Execute(text, values);
  return RowsOfPostgres(Await());
}

void PostgresConnection::Scan(const std::string& query, int batch,
                              const std::function<void(Rows&)>& visit) {
  Execute("DECLARE scan NO SCROLL CURSOR FOR " + query, {});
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
  Execute("CLOSE scan", {});
}

void PostgresConnection::Lock(Guard guard, std::int64_t id) {
  if (!locks_.emplace(guard, id).second) return;
  // Advisory locks, of which the projects have the positive ones.
  if (guard == Guard::kKeepFiles) return Execute("SELECT pg_advisory_xact_lock_shared(-1)", {});
  const std::int64_t other = guard == Guard::kDropFiles ? -1 : -2;
  Execute("SELECT pg_advisory_xact_lock($1)", List(guard == Guard::kProject ? id : other));
}

history::Timestamp PostgresConnection::Now() {
  Send(Prepare("SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint", {}), {}, {});
  return RowsOfPostgres(Await()).First().value();
}

void PostgresConnection::RunScript(const std::string& statements) {
  ForgetAnswers();
  if (!awaited_.empty()) Await();
  // A pipeline takes statements only one by one.
  PQexitPipelineMode(connection_.get());
  const Answer answer(PQexec(connection_.get(), statements.c_str()), PQclear);
  if (!Succeeded(answer.get()) || PQenterPipelineMode(connection_.get()) == 0) Fail(answer.get());
}

void PostgresConnection::RunOrRollBack(const Work& work) {
  try {
    work(*this);
  } catch (...) {
    // The server rolls back when the connection is closed.
    if (!failed_) ExecuteReturning("ROLLBACK", {});
    throw;
  }
}

void PostgresConnection::Read(const Work& work) {
  Execute(std::exchange(read_is_open_, false) ? "COMMIT AND CHAIN"
                                              : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
          {});
  RunOrRollBack(work);
  if (!awaited_.empty()) Await();
  ForgetAnswers();
  read_is_open_ = true;
}

void PostgresConnection::EndRead() {
  if (std::exchange(read_is_open_, false)) ExecuteReturning("COMMIT", {});
}

void PostgresConnection::Write(const Work& work) {
  if (std::exchange(read_is_open_, false)) Execute("COMMIT", {});
  locks_.clear();
  // At this level a statement that follows a lock sees what the lock's last holder wrote.
  Execute("BEGIN ISOLATION LEVEL READ COMMITTED", {});
  RunOrRollBack(work);
  // A check that fails must come before the commit is sent.
  if (std::ranges::any_of(awaited_, [](const Awaited& one) { return one.check != nullptr; }))
    Await();
  ExecuteReturning("COMMIT", {});
}

}  // namespace memreuse::store
