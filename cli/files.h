// The files that subcommands read and write, and the options that they share.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "cli/command.h"

namespace memreuse {

// Appends --input-format and the importers' options.
void AddReadOptions(ReadOptions& target, std::vector<Option>& options);

// --strict, --budget and --max-findings, as typed.
struct CheckArguments {
  bool strict = false;
  std::vector<std::string> budgets;
  std::uint64_t max_findings = CheckOptions().max_findings;

  CheckOptions Parse() const;  // Throws InputError.
};
void AddCheckOptions(CheckArguments& target, std::vector<Option>& options);

// The inputs that these arguments stand for: a dump folder gives one path for each module, and
// several files of one dump give one. Throws InputError.
std::vector<std::string> ExpandInputs(const std::vector<std::string>& paths);

// The bytes of one input, as they would be posted: "-" is standard input, and a dump's file comes
// with its siblings. Throws InputError.
std::string LoadBytes(const std::string& path);

// What to call the input at `path`.
std::string InputName(const std::string& path);

// Runs `action`, and puts `path` in front of the place of any InputError that it throws.
void InFile(const std::string& path, const std::function<void()>& action);

// LoadBytes() and ReadInput(), inside InFile().
Document LoadDocument(const std::string& path, const ReadOptions& options);

// Lets `write` fill the file at `path`, or standard output if that is empty or "-". A file is
// replaced only once it is whole. Throws InputError if it cannot be written.
void WriteOutput(const std::string& path, const std::function<void(std::ostream&)>& write);

// For commands that write a report, not a new form of their input. Throws InputError.
void RefuseOutputOverInput(const std::string& output, const std::vector<std::string>& inputs);

// Whether `path` ends in `extension`, such as ".csv", in any letter case.
bool HasExtension(const std::string& path, std::string_view extension);

// Writes a document as WriteOutput() does: lifetime CSV for a .csv, otherwise JSON. Throws
// InputError if the table would change the verdict, or if the name is that of a binary model.
void SaveDocument(const std::string& path, const Document& document);

// Whether WriteOutput(path) goes to a terminal that wants colour.
bool WantsColour(const std::string& path);

}  // namespace memreuse
