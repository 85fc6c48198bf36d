// The files that subcommands read and write, and the options that they share.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "checker/operations/load.h"
#include "checker/rules/check.h"
#include "cli/command.h"

namespace memreuse {

// Appends --input-format and the importers' options.
void AddReadOptions(ReadOptions& target, std::vector<Option>& options);

// Appends --planner, for the commands that judge a plan.
void AddPlannerOption(ReadOptions& target, std::vector<Option>& options);

// --strict, --budget, --total-budget and --max-findings, as typed.
struct CheckArguments {
  bool strict = false;
  std::vector<std::string> budgets;
  std::string total_budget;
  std::uint64_t max_findings = CheckOptions().max_findings;

  CheckOptions Parse() const;  // Throws InputError.
};
void AddCheckOptions(CheckArguments& target, std::vector<Option>& options);

bool IsFolder(const std::string& path);

// The bytes of one input, as they would be posted: "-" is standard input, and a dump's file comes
// with its siblings, and a framework's model as a document. Throws InputError.
std::string LoadBytes(const std::string& path, const ReadOptions& options = {});

// What to call the input at `path`.
std::string InputName(const std::string& path);

// LoadBytes(), with that name in front of a refusal.
InputFile ReadInputFile(const std::string& path, const ReadOptions& options = {});

// Load() of the bytes at `path`, with the plan at `plan_path` if that is not empty.
LoadedInput LoadInput(const std::string& path, const ReadOptions& options,
                      const std::string& plan_path = "");

// Lets `write` fill the file at `path`, or standard output if that is empty or "-". A file is
// replaced only once it is whole. Throws InputError if it cannot be written.
void WriteOutput(const std::string& path, const std::function<void(std::ostream&)>& write);

// Whether WriteOutput(output) would replace the file that `input` names.
bool IsSameFile(const std::string& output, const std::string& input);

// For commands that write a report, not a new form of their input. Throws InputError.
void RefuseOutputOverInput(const std::string& output, const std::vector<std::string>& inputs);

// What a name's extension, in any letter case, promises other than JSON or plain text.
enum class FileKind : std::uint8_t {
  kUnknown,
  kCsv,
  kTflite,
  kPte,
  kBundledPte,
  kCSource,
  kCHeader,
  kCompressed,
  kOtherData,
  kOtherText,
};
FileKind KindOfName(const std::string& path);

// Throws InputError if JSON would get the name of any other format, or a report that of a model or
// of source code.
void RefuseMisleadingName(const std::string& path, bool writes_json);

// Whether WriteOutput(path) goes to a terminal that wants colour.
bool WantsColour(const std::string& path);

}  // namespace memreuse
