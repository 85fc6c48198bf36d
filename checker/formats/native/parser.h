// The native document's objects, read into the model. Until Resolve(), each id in them is a symbol.
#pragma once

#include <string_view>
#include <vector>

#include <unordered_map>

#include "checker/formats/native/json_reader.h"
#include "checker/formats/native/name_table.h"
#include "checker/model/document.h"

namespace memreuse::native {

class Parser {
 public:
  explicit Parser(const Source& source, std::size_t max_nesting = kMaxJsonDepth)
      : json_(source, max_nesting) {}

  Document ReadDocument();
  // A plan for `document`, from a document or a bare plan. A graph beside it is passed over.
  Plan ReadPlanFor(const Document& document);

 private:
  // parser.cc: the top level, and ids.
  void ReadVersion(Json value);
  std::uint32_t Use(NameTable& table, Json value);
  std::string Define(NameTable& table, std::string_view what, Json value);
  std::vector<std::uint32_t> UseAll(NameTable& table, Json value);
  void RefuseUnknownIds(const Plan& plan);
  void Resolve(Graph& graph) const;
  void Resolve(Plan& plan) const;

  // parser_tensor.cc
  void ReadTensor(Json value, Tensor& tensor);
  void ReadRareTensorKey(std::string_view key, Json value, Tensor& tensor);
  void SettleSize(std::size_t offset, bool has_size, bool has_dimensions, Tensor& tensor) const;
  TensorKind ReadKind(Json value);
  Alias ReadAlias(Json value, AliasKind kind);
  StepRange ReadSteps(Json value);
  ByteRange ReadBytes(Json value);
  void ReadOverwrite(Json value, Tensor& tensor);
  Location ReadLocation(Json value);
  Binding ReadBinding(Json value);
  UnprovenOverwrite ReadUnprovenOverwrite(Json value);

  // parser_graph.cc
  void ReadGraph(Json value, Graph& graph);
  void ReadKernel(Json value, Kernel& kernel);
  Sync ReadSync(Json value);
  OrderedBy ReadOrderedBy(Json value);
  Region ReadRegion(Json value);
  KernelSpan ReadKernelSpan(Json value);
  Carry ReadCarry(Json value);
  UnverifiedNote ReadUnverified(Json value);
  Fault ReadFault(Json value);

  // parser_plan.cc
  void ReadPlan(Json value, Plan& plan);
  void ReadPlanKey(std::string_view key, Json value, Plan& plan);
  Arena ReadArena(Json value);
  Placement ReadPlacement(Json value);
  WorkspaceSlot ReadSlot(Json value);
  RuntimeArena ReadRuntime(Json value);

  // Stands for the first arena, whose id may not be known yet.
  static constexpr ArenaId kFirstArena = UINT32_MAX;

  JsonReader json_;
  NameTable tensors_;
  NameTable kernels_;
  NameTable arenas_;
  bool has_arenas_ = false;
  std::unordered_map<std::string_view, const Arena*> graph_arenas_;  // For a plan file, by id.
  std::vector<std::uint32_t> symbols_;                               // Scratch for UseAll().
};

}  // namespace memreuse::native
