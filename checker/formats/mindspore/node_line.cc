#include "checker/formats/mindspore/node_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "checker/model/limits.h"
#include "checker/support/text.h"

namespace memreuse::mindspore {
namespace {

constexpr std::array<std::string_view, 3> kSeriesLetters = {"T", "P", "CT"};

std::vector<Label>* ListNamed(std::string_view key, NodeLine& node) {
  if (key == "inputs") return &node.inputs;
  if (key == "outputs" || key == "outpus") return &node.outputs;
  if (key == "workspace") return &node.workspaces;
  if (key == "ctrl_inputs") return &node.control_inputs;
  if (key == "ctrl_outputs") return &node.control_outputs;
  return nullptr;
}

}  // namespace

std::string Label::Id() const {
  return fmt::format("%{}{}", number, kSeriesLetters[static_cast<std::size_t>(series)]);
}

Label ScanLabel(Scanner& line) {
  line.Expect("%");
  const std::uint64_t number = line.Number();
  for (const Series series : {Series::kTensor, Series::kParameter, Series::kControl}) {
    if (!line.Skip(kSeriesLetters[static_cast<std::size_t>(series)])) continue;
    line.SkipSpaces();
    return {series, number};
  }
  throw line.Expected("T, P or CT after the number");
}

std::vector<Label> ScanLabels(Scanner& line) {
  std::vector<Label> labels;
  while (line.rest().starts_with('%')) {
    labels.push_back(ScanLabel(line));
    line.Skip(",");
    line.SkipSpaces();
  }
  return labels;
}

std::uint64_t ScanField(Scanner& line, std::string_view before, std::string_view after) {
  line.Expect(before);
  const std::uint64_t number = line.Number();
  line.Expect(after);
  line.SkipSpaces();
  return number;
}

std::string_view ScanWord(Scanner& line) {
  if (line.done()) throw line.Expected("another column");
  const std::string_view word = line.TakeUntil("\t ");
  line.SkipSpaces();
  return word;
}

NodeLine ParseNodeLine(Scanner line, std::size_t position) {
  NodeLine node{.place = line};
  if (position >= kMaxKernels)
    throw line.Error("there are over " + FormatCount(position, "kernel"));
  if (ScanField(line, "$") != position) {
    throw line.Error(fmt::format("expected kernel ${}; is a line missing?", position));
  }
  // The name may be empty or hold spaces, so the columns around it are found first.
  const std::size_t lists = line.rest().rfind("\tinputs[");
  node.name =
      Trimmed(line.Take(lists == std::string_view::npos ? line.rest().find("inputs[") : lists));
  if (const std::size_t gap = node.name.find_last_of("\t "); gap + 2 == node.name.size()) {
    node.communication = node.name.back() == '1';
    node.name = Trimmed(node.name.substr(0, node.name.size() - 1));
  }
  for (line.SkipSpaces(); !line.Skip("streamID["); line.SkipSpaces()) {
    if (line.done()) throw line.Expected("streamID");
    const std::string_view key = line.TakeUntil("[");
    std::vector<Label>* list = ListNamed(key, node);
    if (list == nullptr) throw line.Error("the column " + Quote(key) + " is not understood");
    line.Expect("[");
    *list = ScanLabels(line);
    line.Expect("]");
  }
  node.stream = ScanField(line, "@", "]");
  line.ExpectEnd();
  return node;
}

Kernel KernelOf(const NodeLine& node, std::unordered_set<std::string>& taken) {
  Kernel kernel{.id = AsUtf8(node.name), .stream = node.stream};
  kernel.op = kernel.id.substr(0, kernel.id.rfind("-op"));
  while (kernel.id.empty() || !taken.insert(kernel.id).second) {
    kernel.id += fmt::format("${}", taken.size());
  }
  if (node.communication) kernel.attrs = std::string(R"({"communication":true})");
  return kernel;
}

}  // namespace memreuse::mindspore
