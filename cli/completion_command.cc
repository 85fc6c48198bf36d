// `memreuse completion`: scripts for bash, zsh and fish, written from the command table.
#include <memory>
#include <ostream>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/usage.h"

namespace memreuse {
namespace {

std::string JoinWords(const std::vector<std::string>& words, std::string_view between = " ") {
  std::string joined;
  for (const std::string& word : words) joined.append(joined.empty() ? "" : between).append(word);
  return joined;
}

// Subcommands, and the choices of positional arguments.
std::vector<std::string> BareWords(const Command& command) {
  std::vector<std::string> words;
  words.reserve(command.subcommands.size());
  for (const Command& child : command.subcommands) words.push_back(child.name);
  for (const Option& option : command.options) {
    if (!FlagsOf(option).empty()) continue;
    words.insert(words.end(), option.choices.begin(), option.choices.end());
  }
  return words;
}

// A function that bash and zsh both read. Given the word being typed and those before it, it
// prints what may come next, or nothing where a file name may.
void WriteCandidateFunction(std::ostream& out) {
  const std::vector<Usage> usages = AllUsages();
  std::vector<std::string> paths;
  for (const Usage& usage : usages) {
    if (!usage.path.empty()) paths.push_back("' " + usage.path + "'");
  }
  out << "_memreuse_candidates() {\n  local typed=$1 found='' previous='' word\n  shift\n"
         "  for word in \"$@\"; do\n    [[ $word == '=' ]] || previous=$word\n"
         "    case \"$found $word\" in\n      "
      << JoinWords(paths, "|") << ") found=\"$found $word\" ;;\n    esac\n  done\n"
      << "  case \"${found# }:$previous:$typed\" in\n";
  for (const Usage& usage : usages) {
    std::vector<std::string> flags;
    for (const Option& option : usage.command.options) {
      for (const std::string& flag : FlagsOf(option)) {
        flags.push_back(flag);
        if (!TakesValue(option)) continue;
        out << "    '" << usage.path << ':' << flag << ":'*) echo '" << JoinWords(option.choices)
            << "' ;;\n";
      }
    }
    out << "    '" << usage.path << ":'*:-*) echo '" << JoinWords(flags) << "' ;;\n"
        << "    '" << usage.path << ":'*) echo '" << JoinWords(BareWords(usage.command))
        << "' ;;\n";
  }
  out << "  esac\n}\n";
}

void WriteBashCompletion(std::ostream& out) {
  WriteCandidateFunction(out);
  out << R"sh(_memreuse() {
  local typed=${COMP_WORDS[COMP_CWORD]#=} candidate
  COMPREPLY=()
  for candidate in $(_memreuse_candidates "$typed" "${COMP_WORDS[@]:1:COMP_CWORD-1}"); do
    if [[ $candidate == "$typed"* ]]; then COMPREPLY+=("$candidate"); fi
  done
}
complete -o default -F _memreuse memreuse
)sh";
}

void WriteZshCompletion(std::ostream& out) {
  out << "#compdef memreuse\n";
  WriteCandidateFunction(out);
  out << R"sh(_memreuse() {
  compadd -- $(_memreuse_candidates "$words[CURRENT]" "${(@)words[2,CURRENT-1]}") || _files
}
if [[ $funcstack[1] == _memreuse ]]; then _memreuse "$@"; else compdef _memreuse memreuse; fi
)sh";
}

std::string FishWord(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\') word += '\\';
    word += letter;
  }
  return word + "'";
}

void WriteFishCompletion(std::ostream& out) {
  out << "function __memreuse_in\n"
         "  string match -q -- \"$argv *\" (string join ' ' -- (commandline -opc)[2..] '')\n"
         "end\n"
         "function __memreuse_at\n"
         "  set -l words (commandline -opc)\n  test \"$argv\" = \"$words[2..]\"\n"
         "end\n";
  for (const Usage& usage : AllUsages()) {
    const char* test = usage.command.subcommands.empty() ? "__memreuse_in " : "__memreuse_at ";
    const std::string line = "complete -c memreuse -n " + FishWord(test + usage.path);
    for (const Command& child : usage.command.subcommands) {
      out << line << " -f -a " << child.name << " -d " << FishWord(child.summary) << '\n';
    }
    for (const Option& option : usage.command.options) {
      const std::vector<std::string> flags = FlagsOf(option);
      if (flags.empty() && option.choices.empty()) continue;
      out << line;
      for (const std::string& flag : flags) {
        out << (flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1));
      }
      if (!flags.empty() && TakesValue(option)) out << " -r";
      if (!option.choices.empty()) out << " -f -a " << FishWord(JoinWords(option.choices));
      out << " -d " << FishWord(option.help) << '\n';
    }
  }
}

}  // namespace

Command CompletionCommand() {
  struct Arguments {
    std::string shell;
    std::string output;
  };
  auto arguments = std::make_shared<Arguments>();
  return {
      .name = "completion",
      .summary = "Write a shell's completion script",
      .examples = {"source <(memreuse completion bash)"},
      .options = {{"shell", &arguments->shell, "SHELL", "The shell", true, {"bash", "zsh", "fish"}},
                  {"-o,--output", &arguments->output, "OUT", "Write to this file"}},
      .run = [arguments] {
        WriteOutput(arguments->output, arguments->shell == "bash"  ? WriteBashCompletion
                                       : arguments->shell == "zsh" ? WriteZshCompletion
                                                                   : WriteFishCompletion);
        return kExitPass;
      }};
}

}  // namespace memreuse
