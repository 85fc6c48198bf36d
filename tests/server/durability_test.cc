// Nothing acknowledged is lost: kills, a full disk, a lock, a stop, backups, pruning and upgrades.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <thread>

#include "server/store/sqlite/database_file.h"
#include "tests/server/served.h"

namespace memreuse {
namespace {

// Clients that each store plans of ever new sizes, until the service refuses or is gone.
class Uploaders {
 public:
  ~Uploaders() { Join(); }

  void Start(std::uint16_t port) {
    for (int i = 0; i < 4; ++i) threads_.emplace_back([this, port] { Upload(port); });
  }
  void AwaitMore(std::size_t count) {
    std::unique_lock lock(mutex_);
    const std::size_t wanted = sizes_.size() + count;
    ASSERT_TRUE(
        stored_.wait_for(lock, std::chrono::minutes(5), [&] { return sizes_.size() >= wanted; }));
  }
  void Join() {
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
  }
  // Each acknowledged run's size, by its path.
  std::map<std::string, std::uint64_t> acknowledged() {
    const std::lock_guard guard(mutex_);
    return sizes_;
  }

 private:
  void Upload(std::uint16_t port) {
    for (Wire wire(port);;) {
      const std::uint64_t size = next_size_++;
      const HttpAnswer answer = wire.Ask(RequestText("POST", kRuns, SmallPlan(size)));
      if (answer.status == 0) return;
      ASSERT_EQ(answer.status, 201) << answer.body;
      const std::string location = answer.Header("Location");
      const std::lock_guard guard(mutex_);
      EXPECT_TRUE(sizes_.emplace(location.substr(location.find("/api")), size).second) << location;
      stored_.notify_all();
    }
  }

  std::atomic<std::uint64_t> next_size_ = 128;
  std::mutex mutex_;
  std::condition_variable stored_;
  std::map<std::string, std::uint64_t> sizes_;
  std::vector<std::thread> threads_;
};

void ExpectAllKept(const RunningService& service,
                   const std::map<std::string, std::uint64_t>& runs) {
  Wire wire(service.port());
  for (const auto& [path, size] : runs) {
    ASSERT_EQ(wire.Ask(RequestText("GET", path + "/input")).body, SmallPlan(size)) << path;
  }
  OtherConnection(service.db()).ExpectWhole();
}

// Puts a copy of `file` in the place of the service's database.
void Restore(RunningService& service, const std::string& file) {
  ASSERT_EQ(service.Stop(), 0);
  EXPECT_FALSE(std::filesystem::exists(service.db() + "-wal"));
  std::filesystem::copy_file(file, service.db(), std::filesystem::copy_options::overwrite_existing);
  service.Start();
}

TEST(Durability, AHundredKillsUnderConcurrentUploads) {
  RunningService service({"--quiet"});
  Uploaders uploaders;
  for (int kill = 0; kill < 100; ++kill) {
    uploaders.Start(service.port());
    uploaders.AwaitMore(1 + kill % 5);
    service.Kill();
    uploaders.Join();
    service.Start();
  }
  ExpectAllKept(service, uploaders.acknowledged());
  EXPECT_THAT(service.Log(), Not(HasSubstr("Sanitizer")));
}

// The service on a file system of 4 MiB, which is mounted for it alone.
class SmallDisk : public testing::Test {
 protected:
  void SetUp() override {
    const auto launcher = [](const std::string& script) {
      return std::vector<std::string>{"unshare", "--map-root-user",
                                      "--mount", "sh",
                                      "-c",      "mount -t tmpfs -o size=4m small " + script};
    };
    if (RunCommand(launcher("/tmp")).status != 0) GTEST_SKIP() << "this user cannot mount a tmpfs";
    // The words that follow are: memreuse serve --db FILE.
    service_.emplace(std::vector<std::string>{"--lock-timeout", "100000"},
                     launcher(R"("${3%/*}" && exec "$0" "$@")"));
  }

  // A file on that disk, as other processes reach it.
  std::string OnDisk(const std::string& name) const {
    return "/proc/" + std::to_string(service_->pid()) + "/root" + service_->folder().Path(name);
  }

  // Runs `memreuse` where it sees that disk.
  Outcome Beside(std::vector<std::string> command) const {
    command.insert(command.begin(), {"nsenter", "--target", std::to_string(service_->pid()),
                                     "--user", "--mount", "--preserve-credentials", ProgramPath()});
    command.insert(command.end(), {"--db", service_->db()});
    return RunCommand(command);
  }

  // Returns how many runs it took.
  int UploadUntilRefused() {
    for (int count = 0; count < 1000; ++count) {
      const HttpAnswer answer =
          service_->Post(kRuns + "?commit=c" + std::to_string(count), ChainPlan(2000, count));
      if (answer.status == 201) continue;
      EXPECT_TRUE(IsProblem(answer, 507, "disk"));
      return count;
    }
    return -1;
  }

  std::optional<RunningService> service_;
};

TEST_F(SmallDisk, ABackupOrACopyFromAReadOnlyDiskNamesTheCause) {
  const ScratchFolder disk;
  const ScratchFolder copies;
  const auto read_only = [&](const std::string& command, const std::string& name) {
    return RunCommand({"unshare", "--map-root-user", "--mount", "sh", "-c",
                       R"(mount --bind -o ro "$0" "$0" && exec "$@")", disk.Path(), ProgramPath(),
                       command, command == "copy" ? "--from" : "--db", disk.Path(name),
                       command == "copy" ? "--to" : "-o", copies.Path(name)});
  };
  ASSERT_EQ(RunMemreuse({"token", "create", "--db", disk.Path("live.db"), "--project", "p",
                         "--scope", "read"})
                .status,
            0);
  for (const Outcome& refused : {read_only("backup", "live.db"), read_only("copy", "live.db")}) {
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("folder, which cannot be written: Read-only file system"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(copies.Path()));
  // A backup has no write-ahead log, and can be read there.
  ASSERT_EQ(
      RunMemreuse({"backup", "--db", disk.Path("live.db"), "-o", disk.Path("copy.db")}).status, 0);
  EXPECT_EQ(read_only("backup", "copy.db").status, 0);
}

TEST_F(SmallDisk, FilledByUploadsCanStillBePruned) {
  const int count = UploadUntilRefused();
  ASSERT_GT(count, 40);
  EXPECT_EQ(service_->Get("/api/v1/runs/1/input").body, ChainPlan(2000, 0));
  EXPECT_EQ(service_->Post(kRuns + "?commit=c0", ChainPlan(2000, 0)).status, 200);
  const Outcome pruned = Beside({"prune", "--keep-last", "1"});
  EXPECT_THAT(pruned.out, HasSubstr("Removed " + std::to_string(count - 1) + " runs"))
      << pruned.err;
  Stored(*service_, "", ChainPlan(2000, count));
}

TEST_F(SmallDisk, FilledByAnotherProgramRecoversByItself) {
  const std::string run = RunPath(Stored(*service_, "", SmallPlan(128)));
  std::ofstream(OnDisk("filler")) << std::string(5 << 20, 'x');
  EXPECT_EQ(UploadUntilRefused(), 0);
  EXPECT_EQ(service_->Get(run + "/input").body, SmallPlan(128));
  ASSERT_TRUE(std::filesystem::remove(OnDisk("filler")));
  Stored(*service_, "", SmallPlan(200));
  const ScratchFolder elsewhere;
  const std::string copy = elsewhere.Path("copy.db");
  ASSERT_EQ(Beside({"backup", "-o", copy}).status, 0);
  OtherConnection(copy).ExpectWhole();
}

TEST_F(SmallDisk, ThatIsLowMakesNoWriteWaitForAReader) {
  Stored(*service_, "", SmallPlan(128));
  std::ofstream(OnDisk("filler")) << std::string(1700 << 10, 'x');
  // A reader's lock on the start of the log, where SQLite's format for the -shm file puts it.
  const int index = open(OnDisk("memreuse.db-shm").c_str(), O_RDWR | O_CLOEXEC);
  const struct flock lock = {.l_type = F_RDLCK, .l_start = 123, .l_len = 1};
  ASSERT_EQ(fcntl(index, F_SETLK, &lock), 0);
  Stored(*service_, "", SmallPlan(192));
  close(index);
}

TEST(Durability, AWriteThatFailsGives507UntilThereIsRoomAgain) {
  const RunningService service;
  std::map<std::string, std::uint64_t> kept = {{RunPath(Stored(service, "", SmallPlan(128))), 128}};
  rlimit room{};
  ASSERT_EQ(prlimit(service.pid(), RLIMIT_FSIZE, nullptr, &room), 0);
  const rlimit full{std::filesystem::file_size(service.db() + "-wal") + 5000, room.rlim_max};
  ASSERT_EQ(prlimit(service.pid(), RLIMIT_FSIZE, &full, nullptr), 0);
  for (const std::uint64_t size : {200, 300}) {
    EXPECT_TRUE(IsProblem(service.Post(kRuns, SmallPlan(size)), 507, "disk"));
  }
  EXPECT_EQ(JsonOf(service.Get(kRuns))["runs"].size(), 1U);
  EXPECT_EQ(service.Post("/api/v1/check", SmallPlan(128)).status, 200);
  ASSERT_EQ(prlimit(service.pid(), RLIMIT_FSIZE, &room, nullptr), 0);
  kept[RunPath(Stored(service, "", SmallPlan(200)))] = 200;
  ExpectAllKept(service, kept);
}

TEST(Durability, ALockedDatabaseGives503AndCanStillBeRead) {
  const RunningService service({"--lock-timeout", "0.1"});
  const std::string run = RunPath(Stored(service, "", SmallPlan(128)));
  OtherConnection other(service.db());
  other.Run("BEGIN IMMEDIATE");
  const HttpAnswer refused = service.Post(kRuns, SmallPlan(200));
  EXPECT_TRUE(IsProblem(refused, 503, "locked"));
  EXPECT_NE(refused.Header("Retry-After"), "");
  EXPECT_EQ(service.Get(run).status, 200);
  other.Run("COMMIT");
  Stored(service, "", SmallPlan(200));
}

TEST(Durability, SigtermFinishesTheUploadInHand) {
  RunningService service;
  const std::string plan = SmallPlan(128);
  std::thread stopper;
  {
    Wire idle(service.port());
    ASSERT_EQ(idle.Ask(RequestText("GET", "/healthz")).status, 200);
    Wire busy(service.port());
    ASSERT_EQ(busy.Ask(RequestHead("POST", kRuns,
                                   {{"Content-Length", std::to_string(plan.size())},
                                    {"Expect", "100-continue"}}))
                  .status,
              100);
    stopper = std::thread([&] { EXPECT_EQ(service.Stop(), 0); });
    idle.AwaitClose();
    const HttpAnswer answer = busy.Ask(plan);
    EXPECT_EQ(answer.status, 201);
    EXPECT_EQ(answer.Header("Connection"), "close");
  }
  stopper.join();
  service.Start();
  ExpectAllKept(service, {{"/api/v1/runs/1", 128}});
}

TEST(Durability, SigtermEndsItThoughNothingReadsTheLog) {
  const ScratchFolder folder;
  RunningService service(
      {}, {"sh", "-c", R"(mkfifo "$0" && exec "$@" 2<>"$0")", folder.Path("unread")});
  Wire wire(service.port());
  for (int i = 0; i < 400; ++i)
    ASSERT_EQ(wire.Ask(RequestText("GET", "/api/" + std::string(400, 'x'))).status, 404);
  EXPECT_EQ(service.Stop(), 0);
}

TEST(Durability, ABackupTakenUnderLoadCanBeServed) {
  RunningService service({"--quiet"});
  const std::string copy = service.folder().Write("copy.db", "last night's");
  Uploaders uploaders;
  uploaders.Start(service.port());
  uploaders.AwaitMore(10);
  const auto before = uploaders.acknowledged();
  const Outcome backup = RunMemreuse({"backup", "--db", service.db(), "-o", copy});
  EXPECT_EQ(backup.status, 0) << backup.err;
  EXPECT_EQ(RunMemreuse({"backup", "--db", service.db(), "-o", service.db()}).status, 2);
  EXPECT_EQ(RunMemreuse({"backup", "--db", copy, "-o", service.db()}).status, 2);
  service.Kill();
  uploaders.Join();

  RunningService restored;
  Restore(restored, copy);
  ExpectAllKept(restored, before);
  Stored(restored, "?series=new", SmallPlan(128));
}

TEST(Durability, PruningWhileServingSparesThePinnedRunAndShrinksTheFile) {
  RunningService service;
  for (int i = 0; i < 8; ++i) Stored(service, "?commit=c" + std::to_string(i), ChainPlan(400, i));
  service.Send("PATCH", "/api/v1/projects/p", R"({"pinned_commit": "c1"})");
  ASSERT_EQ(service.Stop(), 0);
  const std::uint64_t before = std::filesystem::file_size(service.db());
  service.Start();
  const auto prune = [&](std::vector<std::string> policy) {
    policy.insert(policy.begin(), {"prune", "--db", service.db()});
    return RunMemreuse(policy);
  };
  EXPECT_EQ(prune({}).status, 2);
  EXPECT_EQ(prune({"--keep-last", "1", "--project", "typo"}).status, 2);
  EXPECT_EQ(prune({"--keep-last", "1", "--keep-days", "1", "--dry-run"}).out,
            "Would remove 0 runs.\n");
  EXPECT_EQ(prune({"--keep-last", "1", "--dry-run"}).out, "Would remove 6 runs.\n");
  EXPECT_THAT(prune({"--keep-last", "1"}).out, HasSubstr("Removed 6 runs."));
  EXPECT_LT(std::filesystem::file_size(service.db()), before);
  const Json runs = JsonOf(service.Get(kRuns))["runs"];
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(runs[0]["comparison"]["baseline"]["commit"], "c1");
  EXPECT_EQ(service.Get(RunPath(runs[1]) + "/input").body, ChainPlan(400, 1));
  OtherConnection(service.db()).ExpectWhole();
}

TEST(Durability, AForeignOrNewerFileIsRefusedUntouched) {
  RunningService service;
  ASSERT_EQ(service.Stop(), 0);
  const ScratchFolder& folder = service.folder();
  OtherConnection(service.db()).Run("PRAGMA user_version = 999");
  OtherConnection(folder.Path("foreign.db")).Run("CREATE TABLE runs (id)");
  for (const auto& [file, message] : std::map<std::string, std::string>{
           {service.db(), "newer memreuse"},
           {folder.Path("foreign.db"), "not a memreuse database"},
           {folder.Write("notes.txt", "notes"), "not a memreuse database"}}) {
    const std::string before = Slurp(file);
    for (std::vector<std::string> command : std::vector<std::vector<std::string>>{
             {"serve", "--port", "0"},
             {"token", "create", "--project", "p", "--scope", "read"},
             {"prune", "--keep-last", "1"},
             {"backup", "-o", folder.Path("copy.db")}}) {
      command.insert(command.end(), {"--db", file});
      const Outcome outcome = RunMemreuse(command);
      EXPECT_EQ(outcome.status, 2) << command[0];
      EXPECT_THAT(outcome.err, HasSubstr(message));
    }
    EXPECT_TRUE(Slurp(file) == before) << file;
    EXPECT_FALSE(std::filesystem::exists(file + "-wal"));
  }
  EXPECT_EQ(RunMemreuse({"token", "list", "--db", folder.Path("typo.db")}).status, 2);
  EXPECT_FALSE(std::filesystem::exists(folder.Path("typo.db")));
}

// tests/server/fixtures/README.md says what each holds.
TEST(Durability, TheDatabaseOfEveryFormatVersionStillOpens) {
  for (int version = 1; version <= store::FormatVersion(); ++version) {
    const std::string stem = SourcePath("tests/server/fixtures/v" + std::to_string(version));
    const std::string document = Slurp(stem + ".json");
    RunningService service;
    Restore(service, stem + ".db");
    EXPECT_EQ(service.Get("/api/v1/runs/1/input").body, document);
    EXPECT_EQ(JsonOf(service.Get("/api/v1/runs/1/reports/json"))["verdict"], "pass");
    const Json regressions = JsonOf(service.Get("/api/v1/projects/p/regressions"))["regressions"];
    ASSERT_EQ(regressions.size(), 2U);
    EXPECT_EQ(regressions[0]["kind"], "broke");
    EXPECT_EQ(regressions[1]["accepted"]["note"], "intended");
    EXPECT_EQ(JsonOf(service.Get("/api/v1/projects/p"))["pinned_commit"], "a");
    EXPECT_EQ(service.Get("/api/v1/runs/2/jobs/tight/document").status, 200);
    EXPECT_EQ(service.Post(kRuns, document).status, 401);
    const HttpHeaders token = Bearer("fixture");
    EXPECT_EQ(Stored(service, "?commit=a", document + " ", token)["nondeterministic"], false);
    EXPECT_EQ(Stored(service, "?commit=d&ancestors=c", document, token)["comparison"]["status"],
              "improved");
  }
}

}  // namespace
}  // namespace memreuse
