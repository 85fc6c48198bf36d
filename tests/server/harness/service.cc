#include "tests/server/harness/service.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <utility>

#include "tests/support/program.h"

namespace memreuse {

RunningService::RunningService(const std::vector<std::string>& arguments,
                               std::vector<std::string> launcher)
    : db_(NewTestDatabase(folder_)), command_(std::move(launcher)) {
  Launch(arguments);
}

void RunningService::Launch(const std::vector<std::string>& arguments) {
  command_.insert(command_.end(), {ProgramPath(), "serve", "--db", db(), "--port", "0"});
  command_.insert(command_.end(), arguments.begin(), arguments.end());
  Start();
}

RunningService::~RunningService() {
  if (pid_ == 0) return;
  EXPECT_EQ(Stop(), 0) << Log();
}

std::string RunningService::Log() const { return Slurp(folder_.Path("log")); }

void RunningService::Start() {
  std::vector<char*> words;
  words.reserve(command_.size() + 1);
  for (std::string& word : command_) words.push_back(word.data());
  words.push_back(nullptr);
  std::array<int, 2> out{};
  const int log =
      open(folder_.Path("log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (log < 0 || pipe2(out.data(), O_CLOEXEC) != 0 || (pid_ = fork()) < 0) {
    throw std::runtime_error("cannot start the service");
  }
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(out[1], STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    execvp(words[0], words.data());
    _exit(127);
  }
  close(log);
  close(out[1]);
  std::string line;
  for (char letter = 0; read(out[0], &letter, 1) == 1 && letter != '\n';) line += letter;
  close(out[0]);
  if (!line.ends_with('/')) {
    Kill();
    throw std::runtime_error("the service did not start: " + Log());
  }
  line.pop_back();
  url_ = line.substr(line.find("http"));
  port_ = std::stoi(line.substr(line.rfind(':') + 1));
}

int RunningService::End(int signal) {
  if (pid_ <= 0) throw std::logic_error("the service is not running");
  kill(pid_, signal);
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void RunningService::Kill() { End(SIGKILL); }
int RunningService::Stop() { return End(SIGTERM); }

HttpAnswer RunningService::Send(const std::string& method, const std::string& target,
                                const std::string& body, const HttpHeaders& headers) const {
  HttpHeaders all = headers;
  all.emplace("Host", "127.0.0.1:" + std::to_string(port_));
  Wire wire(port_);
  wire.Send(RequestText(method, target, body, all));
  return wire.Receive(/*with_body=*/method != "HEAD");
}

std::string RunningService::CreateToken(const std::string& project,
                                        const std::string& scope) const {
  const Outcome made =
      RunMemreuse({"token", "create", "--db", db(), "--project", project, "--scope", scope});
  if (made.status != 0) throw std::runtime_error(made.err);
  return made.out.substr(0, made.out.find('\n'));
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace memreuse
