// Builds small documents by name, and reads plans back by name.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/document.h"
#include "checker/operations/report_formats.h"
#include "checker/planners/planner.h"

namespace memreuse {

using Ids = std::vector<std::string>;
using Offsets = std::map<std::string, Bytes>;

class Sketch {
 public:
  // The references last until the next call.
  Tensor& AddTensor(const std::string& id, Bytes size, TensorKind kind = TensorKind::kIntermediate);
  Kernel& AddKernel(const std::string& id, const Ids& inputs, const Ids& outputs,
                    StreamId stream = 0, const Ids& workspaces = {});
  TensorId TensorNamed(const std::string& id) const { return tensors_.at(id); }
  KernelId KernelNamed(const std::string& id) const { return kernels_.at(id); }
  std::vector<TensorId> TensorsNamed(const Ids& ids) const;

  Document document;

 private:
  std::map<std::string, TensorId> tensors_;
  std::map<std::string, KernelId> kernels_;
};

// A document with these members of "graph" and, if given, of "plan".
Document ParseGraph(const std::string& graph, const std::string& plan = "");

PlanResult RunNamed(std::string_view planner, const Document& document);
// The plan of a run that must succeed.
Document PlanNamed(std::string_view planner, const Document& document);

Offsets OffsetsOf(const Document& planned);
Bytes SizeOf(const Document& planned, ArenaId arena = 0);

// The document with these placements. Tensors go to the arena that they name, else the first.
Document WithOffsets(Document document, const Offsets& offsets);
// Whether the check finds an overlap or a race between the two.
bool Clash(const Document& planned, const std::string& a, const std::string& b);

std::string Export(std::string_view report, const Document& planned,
                   const ReportOptions& options = {});

}  // namespace memreuse
