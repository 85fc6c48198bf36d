#include <memory>

#include "checker/operations/convert.h"
#include "cli/command.h"
#include "cli/document_output.h"
#include "cli/files.h"

namespace memreuse {
namespace {

struct ConvertSettings {
  std::string file;
  std::string output;
  ReadOptions read;
};

int Convert(const ConvertSettings& settings) {
  const LoadedInput input = LoadInput(settings.file, settings.read);
  const Document& document = ConvertInput(input);
  DocumentOutput(settings.output, settings.file, input).Save(document);
  return kExitPass;
}

}  // namespace

Command ConvertCommand() {
  const auto settings = std::make_shared<ConvertSettings>();
  Command command = {.name = "convert",
                     .summary = "Rewrite any input as a memreuse document",
                     .examples = {"memreuse convert model.pte -o model.json",
                                  "memreuse convert model.json -o lifetimes.csv"},
                     .options = {{.names = "FILE",
                                  .target = &settings->file,
                                  .help = "The input; - is standard input",
                                  .required = true},
                                 {"-o,--output", &settings->output, "OUT",
                                  "Where to write. A name ending in .csv, .tflite, .pte, .bpte, "
                                  ".c, .cc or .h chooses that format"}},
                     .run = [settings] { return Convert(*settings); }};
  AddReadOptions(settings->read, command.options);
  return command;
}

}  // namespace memreuse
