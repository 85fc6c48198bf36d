#include "cli/framework_model.h"

#include <sys/wait.h>

#include <cstdlib>
#include <utility>

#include "checker/formats/unsupported_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/client/process.h"
#include "cli/command.h"

namespace memreuse {
namespace {

std::string Interpreter() {
  const char* const python = std::getenv("MEMREUSE_PYTHON");
  return python == nullptr ? "" : python;
}

}  // namespace

bool ReadsFrameworkModels() { return !Interpreter().empty(); }

std::optional<std::string> ReadFrameworkModel(const std::string& path,
                                              const std::vector<std::string>& dims) {
  if (FrameworkOfFile(path).empty()) {
    if (dims.empty()) return std::nullopt;
    throw InputError("", "--dim applies only to ONNX and PyTorch models, and this is not one");
  }
  const std::string python = Interpreter();
  if (python.empty()) return std::nullopt;
  // With -P, an onnx.py in the working folder is not taken for the framework.
  std::vector<std::string> arguments = {python, "-P", "-m", "memreuse._read_model", path};
  arguments.insert(arguments.end(), dims.begin(), dims.end());
  std::optional<client::ProgramOutput> output =
      client::RunProgram(std::move(arguments), client::ErrorOutput::kShown);
  if (!output) throw InputError("", "MEMREUSE_PYTHON names no program: " + Quote(python));
  if (output->wait_status == 0) return std::move(output->text);
  const bool refused = WIFEXITED(output->wait_status) &&
                       WEXITSTATUS(output->wait_status) == kExitRefused && !output->text.empty();
  throw InputError("", refused ? Printable(output->text) : "Python failed while it read the model");
}

}  // namespace memreuse
