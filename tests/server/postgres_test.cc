// What only PostgreSQL needs: outages, passwords, and moving a database there and back.
#include <filesystem>
#include <future>
#include <set>

#include "server/store/copy.h"
#include "server/store/store.h"
#include "tests/server/served.h"

namespace memreuse::postgres_test {
namespace {

class Postgres : public testing::Test {
 protected:
  void SetUp() override {
    if (!TestsUsePostgres()) GTEST_SKIP() << "MEMREUSE_TEST_ENGINE is not postgresql";
  }
};

Outcome Copy(const std::string& from, const std::string& to) {
  return RunMemreuse({"copy", "--from", from, "--to", to});
}

// All that the service shows of a project, without its own address.
std::string Shown(const std::string& db, const std::string& project) {
  const RunningService service(OnDatabase{db}, {"--base-url", "http://copy"});
  const std::string path = "/api/v1/projects/" + project;
  const HttpHeaders token = Bearer("fixture");
  std::string shown;
  const auto add = [&](const std::string& target) {
    const HttpAnswer answer = service.Get(target, token);
    EXPECT_EQ(answer.status, 200) << target << answer.body;
    shown += answer.body;
  };
  for (const char* list : {"", "/series", "/regressions", "/runs", "/branches"}) add(path + list);
  const Json runs = JsonOf(service.Get(path + "/runs", token));
  for (const Json& run : runs["runs"]) {
    add(RunPath(run));
    add(RunPath(run) + "/input");
  }
  add("/api/v1/runs/2/jobs/tight/document");
  return shown + RunMemreuse({"token", "list", "--db", db}).out;
}

TEST_F(Postgres, AnOutageGives503AndEndsByItself) {
  ScratchPostgres server;
  const RunningService service(OnDatabase{server.NewDatabase() + "&password=hunter2"});
  const std::string run = RunPath(Stored(service, "", SmallPlan(128)));
  server.Crash();
  for (const HttpAnswer& answer :
       {service.Get("/readyz"), service.Get(run), service.Post(kRuns, SmallPlan(200))}) {
    EXPECT_TRUE(IsProblem(answer, 503, "unavailable"));
    EXPECT_THAT(answer.body, Not(HasSubstr("socket")));
  }
  EXPECT_EQ(service.Get("/healthz").status, 200);
  server.Start();
  EXPECT_EQ(service.Get("/readyz").status, 200);
  // A restart between two requests costs neither of them.
  server.Crash();
  server.Start();
  EXPECT_EQ(service.Get(run + "/input").body, SmallPlan(128));
  Stored(service, "", SmallPlan(200));
  EXPECT_THAT(service.Log(), testing::AllOf(HasSubstr("socket"), Not(HasSubstr("hunter"))));
}

TEST_F(Postgres, NoMessageHoldsThePassword) {
  const ScratchFolder folder;
  const std::string nowhere = "/db?host=" + folder.Path();
  for (const std::string& url :
       {"postgresql://u:hunter2@" + nowhere, "postgres://u@" + nowhere + "&password=hunter2",
        "postgresql://u:a@hunter2@" + nowhere, "postgresql://u:hunter/2@" + nowhere,
        "postgresql://u:hunter%zz@" + nowhere, "postgresql://u:hunter?2@" + nowhere,
        "postgresql://" + nowhere + "&password=a@hunter", "postgresql://" + nowhere + "&hunter",
        "postgresql+psycopg://u:hunter2@" + nowhere, "postgresql:/u:hunter2@" + nowhere,
        "dbname=postgres password = hunter2 host=" + folder.Path()}) {
    for (const Outcome& outcome :
         {RunMemreuse({"token", "list", "--db", url}), Copy(url, folder.Path("copy.db")),
          RunMemreuse({"token", "list", url}), RunMemreuse({"token", "list", "--bd=" + url}),
          RunMemreuse({"token", "revoke", url}), RunMemreuse({"--db=" + url})}) {
      EXPECT_EQ(outcome.status, 2) << url;
      EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("postgres"), Not(HasSubstr("hunter"))));
    }
  }
}

TEST_F(Postgres, AMistypedAddressIsRefusedAndMakesNoFile) {
  const ScratchFolder folder;
  const auto refusal = [](const std::string& db) {
    return RunMemreuse({"token", "create", "--db", db, "--project", "p", "--scope", "read"}).err;
  };
  const std::string settings = folder.Path("host=h password=hunter2");
  EXPECT_THAT(refusal(settings), HasSubstr("host=h password=...: is neither a file nor such as"));
  EXPECT_FALSE(std::filesystem::exists(settings));
  EXPECT_THAT(refusal("jdbc:postgresql:///db"), HasSubstr("is neither a file nor such as"));
  EXPECT_THAT(refusal("postgresql:///db&password=hunter2?host=" + folder.Path()),
              HasSubstr("postgresql:///db&password=...: is not such as"));
  // A file of such a name still opens.
  folder.Write("host=h password=hunter2", Slurp(SourcePath("tests/server/fixtures/v2.db")));
  EXPECT_EQ(RunMemreuse({"token", "list", "--db", settings}).status, 0);
}

TEST_F(Postgres, AForeignOrNewerDatabaseIsRefused) {
  const RunningService service;
  const std::string db = service.db();
  const auto refusal = [&] { return RunMemreuse({"serve", "--port", "0", "--db", db}).err; };
  RunPostgresSql(db, "UPDATE memreuse_format SET version = 999");
  EXPECT_THAT(refusal(), HasSubstr("newer memreuse"));
  EXPECT_TRUE(IsProblem(service.Get("/readyz"), 503, "newer memreuse"));
  EXPECT_TRUE(IsProblem(service.Post(kRuns, SmallPlan(128)), 503, "newer memreuse"));
  RunPostgresSql(db, "DROP TABLE memreuse_format");
  EXPECT_THAT(refusal(), HasSubstr("not a memreuse database"));
}

TEST_F(Postgres, TheFirstFormatIsUpgradedAndReadsHoldUpNoMigration) {
  const ScratchFolder folder;
  const std::string db = NewTestDatabase(folder);
  RunPostgresSql(db, Slurp(SourcePath("schema/migrations/postgresql/0001_initial.sql")) +
                         "UPDATE memreuse_format SET version = 1;"
                         "INSERT INTO projects (name, created) VALUES ('p', 0)");
  const RunningService service(OnDatabase{db});
  EXPECT_EQ(JsonOf(service.Get("/api/v1/projects/p"))["created"], "1970-01-01T00:00:00Z");
  Stored(service, "", SmallPlan(128), {{"Idempotency-Key", "k"}});
  // A read that no other request follows must not keep its locks from the next migration.
  EXPECT_EQ(service.Get(kRuns).status, 200);
  RunPostgresSql(db, "SET lock_timeout = '1min'; ALTER TABLE runs ADD COLUMN later BIGINT");
}

TEST_F(Postgres, AProjectWhoseLockIsHeldHoldsUpNoOther) {
  const RunningService service({"--lock-timeout", "300"});
  Stored(service, "", SmallPlan(128));
  std::future<HttpAnswer> waiting;
  store::Store({.path = service.db()}).UpdateSettings("p", [&](history::Settings&) {
    waiting = std::async(std::launch::async, [&] { return service.Post(kRuns, SmallPlan(256)); });
    for (int i = 0; i < 12; ++i) {
      const std::string runs = "/api/v1/projects/q" + std::to_string(i) + "/runs";
      EXPECT_EQ(service.Post(runs, SmallPlan(128)).status, 201);
    }
  });
  EXPECT_EQ(waiting.get().status, 201);
}

TEST_F(Postgres, AListTakesAsManyStatementsForManyRunsAsForFew) {
  ScratchPostgres server;
  const std::string db = server.NewDatabase();
  RunningService service(OnDatabase{db});
  for (int i = 0; i < 24; ++i) {
    Stored(service, "?series=s" + std::to_string(i % 8) + "&commit=c" + std::to_string(i / 8),
           SmallPlan(128 + i));
  }
  service.Send("PATCH", "/api/v1/projects/p", R"({"tolerance_bytes": 1})");
  ASSERT_EQ(service.Stop(), 0);
  store::Store store({.path = db + "&options=-clog_statement%3Dall"});
  const auto statements = [&](std::size_t limit) {
    const std::size_t before = server.Log().size();
    const store::HistoryFilter filter{.project = "p", .limit = limit};
    EXPECT_EQ(store.ListRuns({.history = filter}).items.size(), limit);
    EXPECT_EQ(store.ListRegressions({.history = filter}).items.size(), limit);
    EXPECT_EQ(store.ListSeries({.project = "p", .limit = limit}).items.size(), limit);
    const std::string log = server.Log().substr(before);
    int count = 0;
    for (std::size_t at = 0; (at = log.find(": SELECT", at + 1)) != log.npos;) ++count;
    return count;
  };
  EXPECT_EQ(statements(1), 17);
  EXPECT_EQ(statements(8), 17);
}

TEST_F(Postgres, PruneWorksAndBackupNamesTheTool) {
  const RunningService service;
  for (int i = 0; i < 4; ++i) Stored(service, "?commit=c" + std::to_string(i), SmallPlan(128 + i));
  EXPECT_THAT(RunMemreuse({"prune", "--db", service.db(), "--keep-last", "1"}).out,
              HasSubstr("Removed 3 runs."));
  EXPECT_EQ(RunPostgresSql(service.db(), "SELECT count(*) FROM blobs"), "2");
  EXPECT_THAT(RunMemreuse({"backup", "--db", service.db(), "-o", service.folder().Path("b")}).err,
              HasSubstr("pg_dump"));
}

TEST_F(Postgres, AnOldFileGoesThereAndBackWholeAndStaysAsItWas) {
  const ScratchFolder folder;
  const std::string bytes = Slurp(SourcePath("tests/server/fixtures/v1.db"));
  const std::string old = folder.Write("old.db", bytes);
  const std::string there = NewTestDatabase(folder);
  const std::string back = folder.Path("back.db");
  const Outcome copied = Copy(old, there);
  EXPECT_THAT(copied.out, HasSubstr("Copied 1 project, 3 runs and 1 token")) << copied.err;
  EXPECT_TRUE(Slurp(old) == bytes);
  EXPECT_THAT(Copy(old, there).err, HasSubstr("empty database"));
  ASSERT_EQ(Copy(there, back).err, "");
  OtherConnection(back).ExpectWhole();
  const std::string shown = Shown(old, "p");
  EXPECT_EQ(Shown(there, "p"), shown);
  EXPECT_EQ(Shown(back, "p"), shown);
}

TEST_F(Postgres, ACopyGivesNoIdOutAgain) {
  const ScratchFolder folder;
  const RunningService first;
  Stored(first, "?commit=b&ancestors=a", SmallPlan(128));
  first.Send("DELETE", RunPath(Stored(first, "?commit=c&ancestors=b,a", SmallPlan(256))));
  const std::string last = NewTestDatabase(folder);
  ASSERT_EQ(Copy(first.db(), folder.Path("file.db")).err, "");
  ASSERT_EQ(Copy(folder.Path("file.db"), last).err, "");
  for (const std::string& db : {folder.Path("file.db"), last}) {
    const RunningService service(OnDatabase{db});
    EXPECT_EQ(Stored(service, "?commit=d&ancestors=c,b,a&series=new", SmallPlan(512))["id"], 3);
  }
}

TEST_F(Postgres, ACopyThatDiffersIsNotKept) {
  const RunningService from;
  const RunningService to;
  Stored(from, "", SmallPlan(128));
  RunPostgresSql(to.db(), "CREATE RULE lose AS ON INSERT TO result_arenas DO INSTEAD NOTHING");
  EXPECT_THAT(Copy(from.db(), to.db()).err, HasSubstr("result_arenas differs"));
  EXPECT_EQ(RunPostgresSql(to.db(), "SELECT count(*) FROM blobs"), "0");
}

TEST_F(Postgres, HasTheColumnsOfSqliteAndCopyKnowsEveryTable) {
  const RunningService service;
  const std::string file = service.folder().Path("file.db");
  ASSERT_EQ(Copy(service.db(), file).err, "");
  OtherConnection sqlite(file);
  const std::string tables =
      " FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT "
      "LIKE 'sqlite%' ORDER BY 1";
  EXPECT_EQ(RunPostgresSql(
                service.db(),
                "SELECT table_name || '.' || column_name || ' ' FROM information_schema.columns "
                "WHERE table_schema = 'public' AND table_name <> 'memreuse_format' ORDER BY 1"),
            sqlite.Run("SELECT t.name || '.' || c.name || ' '" + tables));
  std::string copied;
  for (const std::set<std::string> names(store::kCopiedTables.begin(), store::kCopiedTables.end());
       const std::string& name : names) {
    copied += name;
  }
  EXPECT_EQ(sqlite.Run("SELECT DISTINCT t.name" + tables), copied);
}

}  // namespace
}  // namespace memreuse::postgres_test
