#include "tests/checker/formats/xla/dumps.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "checker/formats/input.h"
#include "checker/formats/xla/dump_files.h"
#include "checker/rules/check.h"
#include "tests/support/files.h"

namespace memreuse::xla {

std::string DumpText::WithoutModuleText() const {
  return std::accumulate(plan.begin(), plan.end(), std::string());
}

DumpText ReadDumpFolder(const std::filesystem::path& folder) {
  const std::string module = ModulesIn(folder.string()).at(0);
  const std::string stem = module.substr(0, module.rfind("-buffer-assignment"));
  DumpText dump{.plan = {Slurp(module)}};
  for (const char* suffix : {"-buffer-assignment-values.txt", "-live-range.txt"}) {
    if (std::filesystem::exists(stem + suffix)) dump.plan.push_back(Slurp(stem + suffix));
  }
  const bool plain = std::filesystem::exists(stem + ".txt");
  dump.module_text = Unwrap(Slurp(stem + (plain ? ".txt" : ".txt.gz")));
  return dump;
}

DumpText Fixture(const std::string& name) {
  return ReadDumpFolder(SourcePath("tests/checker/formats/xla/dumps/" + name));
}

DumpText StraightLine(const std::vector<Line>& lines, const std::string& computations, Bytes size) {
  std::string allocations =
      fmt::format("BufferAssignment:\nallocation 0: size {}, preallocated-temp:\n", size);
  std::string values = fmt::format("Total bytes used: {}\n\nUsed values:\n", size);
  std::string schedule =
      fmt::format("HloLiveRange (max {}):\n  InstructionSequence:\n", lines.size() + 1);
  std::string ranges = "  BufferLiveRange:\n";
  std::string module = "HloModule m\n\n" + computations + "ENTRY %main {\n";
  for (std::size_t step = 0; step < lines.size(); ++step) {
    const auto& [name, call, last, offset] = lines[step];
    const std::string instruction = fmt::format("%{} = f32[4,4]{{1,0}} {}\n", name, call);
    allocations +=
        fmt::format(" value: <{} {} @0> (size=64,offset={}): f32[4,4]\n", step, name, offset);
    values += fmt::format("<{0} {1} @0>\n positions:\n  {1}\n uses:\n from instruction: {2}", step,
                          name, instruction);
    schedule += fmt::format("    {}:{}\n", step, name);
    ranges += fmt::format("    {}{{}}:{}-{}\n", name, step, last);
    module += "  " + instruction;
  }
  schedule += fmt::format("    {}:end\n", lines.size());
  module += fmt::format("  ROOT %end = token[] outfeed(%{})\n}}\n", lines.back().name);
  return {.plan = {allocations, values, schedule + ranges}, .module_text = module};
}

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  const std::size_t at = text.find(from);
  EXPECT_NE(at, text.npos) << from;
  return at == text.npos ? text : text.replace(at, from.size(), to);
}

std::string Moved(std::string text, const std::string& name, Bytes offset) {
  const std::size_t line = std::min(text.find(' ' + name + " @"), text.find(' ' + name + " (phi)"));
  const std::size_t digits = text.find('=', text.find(",offset=", line)) + 1;
  EXPECT_NE(line, text.npos) << name;
  return text.replace(digits, text.find(')', digits) - digits, std::to_string(offset));
}

Report CheckText(const std::string& text) { return Check(ReadInput(text)); }

bool Names(const Report& report, Rule rule, const std::vector<std::string>& tensors) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return finding.rule == rule && std::ranges::all_of(tensors, [&](const std::string& id) {
             return std::ranges::count(finding.tensors, id) > 0;
           });
  });
}

}  // namespace memreuse::xla
