#include "cli/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "checker/formats/csv/csv_writer.h"
#include "checker/formats/document_writer.h"
#include "checker/formats/xla/dump_files.h"
#include "checker/model/input_error.h"
#include "checker/model/text.h"

namespace memreuse {
namespace {

bool IsStandardStream(const std::string& path) { return path.empty() || path == "-"; }

InputError WriteRefusal(const std::string& path, std::error_code error) {
  return {Printable(path), "cannot be written: " + error.message()};
}

void FillFile(const std::string& path, const std::string& shown,
              const std::function<void(std::ostream&)>& write) {
  std::ofstream out(path, std::ios::binary);
  if (out) write(out);
  if (out) out.close();
  if (!out) throw WriteRefusal(shown, {errno, std::generic_category()});
}

// A table has no aliases, slots or capacity, so a fault in those would vanish from it.
void RequireSameVerdict(const Document& document, std::string table) {
  const Report report = Check(document, {.max_findings = 0});
  if (report.passed) return;
  const Document written = ReadInput(std::move(table), {.input_format = "csv"});
  if (written.plan.placements && !Check(written, {.max_findings = 0}).passed) return;
  throw InputError("", fmt::format("a lifetime CSV cannot hold this plan's fault, {}; write a JSON "
                                   "document instead",
                                   RuleName(report.counts.front().rule)));
}

}  // namespace

void AddReadOptions(ReadOptions& target, std::vector<Option>& options) {
  std::vector<std::string> formats;
  for (const Format& format : Formats()) formats.emplace_back(format.name);
  options.push_back({.names = "--input-format",
                     .target = &target.input_format,
                     .value_name = "NAME",
                     .help = "The input's format, if its content should not decide",
                     .choices = formats});
  options.push_back({"--in-place", &target.in_place_ops, "OP",
                     "Declare that this operator can run in place; may be repeated"});
  options.push_back({"--inclusive-ends", &target.inclusive_ends, "",
                     "In a lifetime CSV, `upper` is the last live step"});
}

CheckOptions CheckArguments::Parse() const {
  CheckOptions options = {.strict = strict, .max_findings = max_findings};
  for (const std::string& budget : budgets) {
    InFile("--budget", [&] { options.budgets.push_back(ParseBudget(budget)); });
  }
  return options;
}

void AddCheckOptions(CheckArguments& target, std::vector<Option>& options) {
  options.push_back({"--strict", &target.strict, "", "Fail on warnings too"});
  options.push_back({"--budget", &target.budgets, "[ARENA=]SIZE",
                     "Fail if an arena is larger, as in 512KiB or sram=2MB; may be repeated"});
  options.push_back(
      {"--max-findings", &target.max_findings, "N", "List at most this many findings"});
}

std::vector<std::string> ExpandInputs(const std::vector<std::string>& paths) {
  std::vector<std::string> inputs;
  const auto add_module = [&](const std::string& module) {
    if (std::ranges::count(inputs, module) == 0) inputs.push_back(module);
  };
  for (const std::string& path : paths) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
      const std::vector<std::string> modules = xla::ModulesIn(path);
      if (modules.empty())
        throw InputError(Printable(path), "it is a folder, and holds no XLA buffer assignment");
      std::ranges::for_each(modules, add_module);
    } else if (const std::optional<std::string> module = xla::ModuleOf(path)) {
      add_module(*module);
    } else {
      inputs.push_back(path);
    }
  }
  return inputs;
}

std::string LoadBytes(const std::string& path) {
  if (path == "-") return ReadDescriptor(STDIN_FILENO, InputName(path));
  const std::vector<std::string> inputs = ExpandInputs({path});
  if (inputs.size() > 1) {
    throw InputError(Printable(path),
                     fmt::format("the folder holds {} modules; name one of them", inputs.size()));
  }
  const std::optional<std::string> module = xla::ModuleOf(inputs.front());
  return module ? xla::LoadModule(*module) : ReadFile(path);
}

std::string InputName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

void InFile(const std::string& path, const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    const std::string name = Printable(InputName(path));
    if (error.place() == name || error.place().starts_with(name + ": ")) throw;
    throw InputError(error.place().empty() ? name : name + ": " + error.place(), error.cause());
  }
}

Document LoadDocument(const std::string& path, const ReadOptions& options) {
  Document document;
  InFile(path, [&] { document = ReadInput(LoadBytes(path), options); });
  return document;
}

void WriteOutput(const std::string& path, const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  if (IsStandardStream(path)) return write(std::cout);
  if (HasExtension(path, ".gz") || HasExtension(path, ".zst")) {
    throw InputError(Printable(path), "output is not compressed; write to - and pipe that on");
  }
  std::error_code error;
  // A device, a pipe or a link is written through; renaming would replace it.
  if (const fs::file_status status = fs::symlink_status(path, error);
      fs::exists(status) && !fs::is_regular_file(status)) {
    return FillFile(path, path, write);
  }
  const std::string partial = fmt::format("{}.{}.partial", path, getpid());
  try {
    FillFile(partial, path, write);
    if (const fs::file_status old = fs::status(path, error); !error)
      fs::permissions(partial, old.permissions(), error);
    fs::rename(partial, path, error);
    if (error) throw WriteRefusal(path, error);
  } catch (...) {
    fs::remove(partial, error);
    throw;
  }
}

void RefuseOutputOverInput(const std::string& output, const std::vector<std::string>& inputs) {
  if (std::error_code ignored;
      IsStandardStream(output) || !std::filesystem::is_regular_file(output, ignored))
    return;
  for (const std::string& input : inputs) {
    if (std::error_code ignored;
        !std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored))
      continue;
    throw InputError(Printable(output), "is an input, which the report would destroy");
  }
}

bool HasExtension(const std::string& path, std::string_view extension) {
  return std::ranges::equal(std::filesystem::path(path).extension().string(), extension, {},
                            [](unsigned char letter) { return std::tolower(letter); });
}

void SaveDocument(const std::string& path, const Document& document) {
  if (HasExtension(path, ".tflite") || HasExtension(path, ".pte")) {
    throw InputError(Printable(path),
                     "this writes JSON or lifetime CSV, not a model; only `memreuse plan` "
                     "writes a plan back, into a .tflite");
  }
  if (!HasExtension(path, ".csv")) {
    return WriteOutput(path, [&](std::ostream& out) { WriteDocument(document, out); });
  }
  std::ostringstream table;
  WriteLifetimeCsv(document, table);
  if (document.plan.placements) RequireSameVerdict(document, table.str());
  WriteOutput(path, [&](std::ostream& out) { out << table.view(); });
}

bool WantsColour(const std::string& path) {
  const char* const no_colour = std::getenv("NO_COLOR");
  const char* const terminal = std::getenv("TERM");
  return IsStandardStream(path) && isatty(STDOUT_FILENO) != 0 &&
         (no_colour == nullptr || *no_colour == 0) &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace memreuse
