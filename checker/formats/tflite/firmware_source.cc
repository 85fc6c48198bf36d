#include "checker/formats/tflite/firmware_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/tflite/tensor_table.h"
#include "checker/support/text.h"

namespace memreuse::tflite {
namespace {

constexpr std::string_view kGeneratedMark =
    "// Written by memreuse, which replaces this file on its next run.";

std::string CIdentifier(std::string_view text, int (*convert)(int)) {
  std::string name;
  for (const unsigned char letter : text)
    name += std::isalnum(letter) != 0 ? static_cast<char>(convert(letter)) : '_';
  return name;
}

std::string ArrayName(std::string_view stem) { return "g_" + CIdentifier(stem, std::tolower); }

std::string MacroName(std::string_view stem) {
  const bool starts_with_letter =
      !stem.empty() && std::isalpha(static_cast<unsigned char>(stem[0])) != 0;
  return (starts_with_letter ? "" : "MODEL_") + CIdentifier(stem, std::toupper);
}

std::string ArrayDeclaration(std::string_view stem) {
  return fmt::format(R"(#ifdef __cplusplus
extern "C" {{
#endif
extern const unsigned char {0}[];
extern const unsigned int {0}_len;
#ifdef __cplusplus
}}
#endif
)",
                     ArrayName(stem));
}

std::string ArrayDefinition(const RuntimeModel& model, std::string_view stem,
                            std::string_view linkage) {
  const std::string file = model.Write();
  return fmt::format(R"(#ifdef __cplusplus
alignas(16)
#else
_Alignas(16)
#endif
{0}const unsigned char {1}[] = {{{2}}};
{0}const unsigned int {1}_len = {3};
)",
                     linkage, ArrayName(stem), CByteList(file), file.size());
}

// Firmware is better served by an arena that may be too large than by one that may be too small.
Bytes PossibleBytes(const RuntimeModel& model, micro::Target target) {
  Bytes sum = 0;
  for (const auto& operators : MeasureFootprint(model.Decode(), target).operators) {
    for (const micro::OperatorNeeds& needs : operators) sum += needs.possible_bytes;
  }
  return sum;
}

std::string ArenaMacros(const RuntimeModel& model, const std::string& prefix) {
  std::string by_target;
  Bytes most = 0;
  bool complete = true;
  for (const micro::Target target : model.targets()) {
    const RuntimeArena runtime = model.On(target).Read().plan.runtime.value_or(RuntimeArena());
    const Bytes size = runtime.arena_bytes + PossibleBytes(model, target);
    by_target += fmt::format("#define {}_ARENA_BYTES_{} {}\n", prefix,
                             CIdentifier(runtime.target, std::toupper), size);
    most = std::max(most, size);
    complete = complete && runtime.complete;
  }
  return fmt::format(
      "// The tensor arena for {}.\n// It must start at a multiple of 16.{}\n"
      "#define {}_ARENA_BYTES {}\n{}",
      micro::kRuntimeVersion,
      complete ? "" : "\n// UNVERIFIED: the model may need more; `memreuse check` says for what.",
      prefix, most, by_target);
}

std::string OffsetTable(const RuntimeModel& source, std::string_view stem) {
  const Model model = source.Decode();
  std::string rows;
  for (Index subgraph = 0; subgraph < model.subgraphs.size(); ++subgraph) {
    const std::vector<ModelTensor>& tensors = model.subgraphs[subgraph].tensors;
    for (Index index = 0; index < tensors.size(); ++index) {
      rows += fmt::format("    {},  // {}\n", tensors[index].offset,
                          Quote(NameOf(model, subgraph, index)));
    }
  }
  if (rows.empty()) return "";
  return fmt::format(
      "\n// Each tensor's offset in the arena, in the model's order. -1: a constant, or placed by "
      "the\n"
      "// runtime.\nstatic const int32_t {}_offsets[] = {{\n{}}};\n",
      ArrayName(stem), rows);
}

}  // namespace

bool IsGeneratedSource(std::string_view text) { return text.starts_with(kGeneratedMark); }

std::string ModelSource(const RuntimeModel& model, std::string_view stem) {
  return fmt::format("{}\n\n{}\n{}", kGeneratedMark, ArrayDeclaration(stem),
                     ArrayDefinition(model, stem, ""));
}

std::string ModelHeader(const RuntimeModel& model, std::string_view stem, HeaderArray array) {
  const std::string prefix = MacroName(stem);
  std::string text =
      fmt::format("{0}\n#ifndef {1}_ARENA_H_\n#define {1}_ARENA_H_\n\n#include <stdint.h>\n\n{2}",
                  kGeneratedMark, prefix, ArenaMacros(model, prefix));
  if (array == HeaderArray::kDeclared) text += '\n' + ArrayDeclaration(stem);
  if (array == HeaderArray::kDefined) text += '\n' + ArrayDefinition(model, stem, "static ");
  return text + OffsetTable(model, stem) + "\n#endif\n";
}

}  // namespace memreuse::tflite
