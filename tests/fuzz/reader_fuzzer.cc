#include "tests/fuzz/reader_fuzzer.h"

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "tests/fuzz/seeds.h"

namespace memreuse {
namespace {

constexpr std::uint64_t kMaxUnwrappedBytes = 1 << 20;

std::string fuzzed_format;

// A graph with no plan is given an empty one, so that it too goes through the rules.
Report CheckAnyway(Document& document) {
  if (!document.plan.placements) document.plan.placements.emplace();
  return Check(document);
}

void WriteSeeds(const std::filesystem::path& folder) {
  int number = 0;
  for (const std::string& seed : FuzzSeeds()) {
    const std::filesystem::path home = folder / FormatOf(Unwrap(seed)).name;
    std::filesystem::create_directories(home);
    std::ofstream(home / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
  }
}

}  // namespace

bool ExerciseReader(const std::string& format, std::string bytes) {
  Document document;
  Report report;
  try {
    document =
        ReadInput(std::move(bytes), {.input_format = format, .max_bytes = kMaxUnwrappedBytes});
    report = CheckAnyway(document);
  } catch (const InputError&) {
    return false;
  }
  std::ostringstream converted;
  WriteDocument(document, converted);
  Report again;
  try {
    again = Check(ReadInput(converted.str()));
  } catch (const InputError& error) {
    throw std::logic_error(std::string("the converted document is refused: ") + error.what());
  }
  if (again.ErrorCount() != report.ErrorCount() || again.WarningCount() != report.WarningCount()) {
    throw std::logic_error("the converted document has other findings");
  }
  return true;
}

}  // namespace memreuse

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (int i = 1; i < *argc; ++i) {
    const std::string argument = (*argv)[i];
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--format=")) {
      memreuse::fuzzed_format = memreuse::FormatOf("", {.input_format = value}).name;
    } else if (argument.starts_with("--write-seeds=")) {
      memreuse::WriteSeeds(value);
      std::exit(0);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  memreuse::ExerciseReader(memreuse::fuzzed_format, std::string(data, data + size));
  return 0;
}
