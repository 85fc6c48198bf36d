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

#include "checker/formats/folder.h"
#include "checker/formats/tflite/micro/target.h"
#include "checker/formats/xla/dump_files.h"
#include "checker/operations/check.h"
#include "checker/support/text.h"
#include "cli/framework_model.h"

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
  std::vector<std::string> targets;
  targets.reserve(tflite::micro::kTargets.size());
  for (const auto each : tflite::micro::kTargets) targets.emplace_back(TargetName(each));
  options.push_back(
      {.names = "--target",
       .target = &target.target,
       .value_name = "NAME",
       .help = "For a TFLite model: count all that this build of TFLite Micro allocates",
       .choices = targets});
  options.push_back({"--dim", &target.dims, "NAME=N",
                     "For an ONNX or PyTorch model: a named dimension's size; may be repeated"});
}

void AddPlannerOption(ReadOptions& target, std::vector<Option>& options) {
  options.push_back({"--planner", &target.planner, "NAME",
                     "Plan a graph that has no plan first, reproducibly, as with tight"});
}

CheckOptions CheckArguments::Parse() const {
  return {.strict = strict,
          .budgets = InFile("--budget", [&] { return ParseBudgets(budgets); }),
          .max_findings = max_findings,
          .total_budget = InFile("--total-budget", [&] { return ParseTotalBudget(total_budget); })};
}

void AddCheckOptions(CheckArguments& target, std::vector<Option>& options) {
  options.push_back({"--strict", &target.strict, "", "Fail on warnings too"});
  options.push_back({"--budget", &target.budgets, "[ARENA=]SIZE",
                     "Fail if an arena is larger, as in 512KiB or sram=2MB; may be repeated"});
  options.push_back(
      {"--total-budget", &target.total_budget, "SIZE", "Fail if all arenas together are larger"});
  options.push_back(
      {"--max-findings", &target.max_findings, "N", "List at most this many findings"});
}

bool IsFolder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

std::string LoadBytes(const std::string& path, const ReadOptions& options) {
  if (std::optional<std::string> document = ReadFrameworkModel(path, options.dims)) {
    return std::move(*document);
  }
  if (path == "-") return ReadDescriptor(STDIN_FILENO, InputName(path));
  if (!IsFolder(path)) return ReadWithSiblings(path);
  const std::vector<std::string> modules = xla::ModulesIn(path);
  if (modules.size() == 1) return xla::LoadModule(modules.front());
  throw InputError(Printable(path),
                   modules.empty() ? "it is a folder, and holds no XLA buffer assignment"
                                   : fmt::format("the folder holds {} modules; name one of them",
                                                 modules.size()));
}

std::string InputName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

InputFile ReadInputFile(const std::string& path, const ReadOptions& options) {
  return {InputName(path), InFile(InputName(path), [&] { return LoadBytes(path, options); })};
}

LoadedInput LoadInput(const std::string& path, const ReadOptions& options,
                      const std::string& plan_path) {
  InputFile file = ReadInputFile(path, options);
  if (plan_path.empty()) return Load(std::move(file), options);
  return Load(std::move(file), options, ReadInputFile(plan_path));
}

void WriteOutput(const std::string& path, const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  if (IsStandardStream(path)) return write(std::cout);
  if (KindOfName(path) == FileKind::kCompressed) {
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

bool IsSameFile(const std::string& output, const std::string& input) {
  std::error_code ignored;
  return !IsStandardStream(output) && std::filesystem::is_regular_file(output, ignored) &&
         std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored);
}

void RefuseOutputOverInput(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (!IsSameFile(output, input)) continue;
    throw InputError(Printable(output), "is an input, which the report would destroy");
  }
}

FileKind KindOfName(const std::string& path) {
  using enum FileKind;
  static constexpr std::pair<FileKind, std::string_view> kExtensions[] = {
      {kCsv, " .csv "},
      {kTflite, " .tflite .lite "},
      {kPte, " .pte "},
      {kBundledPte, " .bpte "},
      {kCSource, " .c .cc .cpp .cxx .inc "},
      {kCHeader, " .h .hh .hpp .hxx "},
      {kCompressed, " .gz .zst "},
      {kOtherData,
       " .ptd .onnx .circle .pb .pt .pt2 .h5 .keras .npy .npz .safetensors "
       ".gguf .bin .elf .hex .zip .tar .tgz .xz .bz2 .7z .db .xlsx .pdf .png "},
      {kOtherText, " .html .htm .xml .svg .md .tsv .toml .ir .mlir .py .ino "},
  };
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& letter : extension)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const auto& [kind, extensions] : kExtensions) {
    if (!extension.empty() && extensions.find(' ' + extension + ' ') != std::string_view::npos)
      return kind;
  }
  return kUnknown;
}

void RefuseMisleadingName(const std::string& path, bool writes_json) {
  using enum FileKind;
  const FileKind kind = KindOfName(path);
  if (kind == kUnknown || kind == kCompressed) return;
  if (!writes_json && (kind == kCsv || kind == kOtherText)) return;
  throw InputError(Printable(path),
                   fmt::format("the name promises another format than {}; choose another",
                               writes_json ? "the JSON that would be written" : "this report's"));
}

bool WantsColour(const std::string& path) {
  const char* const no_colour = std::getenv("NO_COLOR");
  const char* const terminal = std::getenv("TERM");
  return IsStandardStream(path) && isatty(STDOUT_FILENO) != 0 &&
         (no_colour == nullptr || *no_colour == 0) &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace memreuse
