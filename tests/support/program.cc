#include "tests/support/program.h"

#include <sys/wait.h>

#include <cstdlib>

#include "tests/support/files.h"

namespace memreuse {
namespace {

std::string ShellWord(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "' ";
}

[[maybe_unused]] const bool kProxiesCleared = (ClearProxyVariables(), true);

}  // namespace

std::string ProgramPath() { return MEMREUSE_PROGRAM; }

void ClearProxyVariables() {
  for (const char* name : {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
                           "no_proxy", "NO_PROXY"}) {
    unsetenv(name);
  }
}

Outcome RunCommand(const std::vector<std::string>& command, const std::string& input) {
  const ScratchFolder folder;
  std::string line;
  for (const std::string& word : command) line += ShellWord(word);
  line += "<" + ShellWord(folder.Write("in", input)) + ">" + ShellWord(folder.Path("out")) + "2>" +
          ShellWord(folder.Path("err"));
  const int status = std::system(line.c_str());
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = Slurp(folder.Path("out")),
          .err = Slurp(folder.Path("err"))};
}

Outcome RunMemreuse(std::vector<std::string> arguments, const std::string& input) {
  arguments.insert(arguments.begin(), ProgramPath());
  return RunCommand(arguments, input);
}

}  // namespace memreuse
