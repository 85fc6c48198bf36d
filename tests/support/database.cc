#include "tests/support/database.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <utility>

#include "tests/support/program.h"

namespace memreuse {
namespace {

std::string PostgresProgram(const std::string& name) {
  return std::filesystem::path(MEMREUSE_INITDB).replace_filename(name);
}

}  // namespace

ScratchPostgres::ScratchPostgres(bool fsync) : fsync_(fsync) {
  int status = 0;
  waitpid(Spawn({PostgresProgram("initdb"), "--pgdata=data", "--username=memreuse", "--auth=trust",
                 "--encoding=UTF8", "--locale=C", "--no-sync"}),
          &status, 0);
  if (status != 0) throw std::runtime_error("initdb failed: " + Slurp(folder_.Path("log")));
  Start();
}

ScratchPostgres::~ScratchPostgres() { Crash(); }

pid_t ScratchPostgres::Spawn(std::vector<std::string> command) const {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  const std::string folder = folder_.Path();
  // PostgreSQL refuses to run as root.
  const passwd* user = geteuid() == 0 ? getpwnam("nobody") : nullptr;
  const pid_t pid = fork();
  if (pid < 0) throw std::runtime_error("cannot start " + command.front());
  if (pid > 0) return pid;
  if (user != nullptr &&
      (chown(folder.c_str(), user->pw_uid, user->pw_gid) != 0 || setgroups(0, nullptr) != 0 ||
       setgid(user->pw_gid) != 0 || setuid(user->pw_uid) != 0)) {
    _exit(127);
  }
  prctl(PR_SET_PDEATHSIG, SIGQUIT);
  if (chdir(folder.c_str()) != 0) _exit(127);
  const int log = open("log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  execv(words[0], words.data());
  _exit(127);
}

std::string ScratchPostgres::UrlOf(const std::string& database) const {
  return "postgresql://memreuse@/" + database + "?port=5432&host=" + folder_.Path();
}

void ScratchPostgres::Start() {
  pid_ = Spawn({PostgresProgram("postgres"), "-D", "data", "-k", folder_.Path(), "--port=5432",
                "--listen_addresses=", fsync_ ? "--fsync=on" : "--fsync=off"});
  while (RunCommand({PostgresProgram("pg_isready"), "-d", UrlOf("postgres")}).status != 0) {
    if (waitpid(pid_, nullptr, WNOHANG) != 0) {
      pid_ = 0;
      throw std::runtime_error("PostgreSQL did not start: " + Slurp(folder_.Path("log")));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void ScratchPostgres::Crash() {
  if (pid_ == 0) return;
  kill(pid_, SIGQUIT);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

std::string ScratchPostgres::NewDatabase() {
  const std::string name = "test" + std::to_string(++databases_);
  RunPostgresSql(UrlOf("postgres"), "CREATE DATABASE " + name);
  return UrlOf(name);
}

std::string RunPostgresSql(const std::string& url, const std::string& sql) {
  Outcome outcome = RunCommand({PostgresProgram("psql"), "-XqAt", "-d", url, "-c", sql});
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  std::erase(outcome.out, '\n');
  return outcome.out;
}

bool TestsUsePostgres() {
  const char* engine = std::getenv("MEMREUSE_TEST_ENGINE");
  return engine != nullptr && std::string(engine) == "postgresql";
}

std::string NewTestDatabase(const ScratchFolder& folder) {
  if (!TestsUsePostgres()) return folder.Path("memreuse.db");
  static ScratchPostgres server;
  return server.NewDatabase();
}

}  // namespace memreuse
