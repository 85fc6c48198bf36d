#include "tests/samples/flat_samples.h"

namespace memreuse::samples {

PteMethod TwoConds() {
  return {
      .values = {PteTensor{0}, PteTensor{16, {}, 11},  // 1: the predicate, of one byte
                 PteTensor{32},  // 2: the first result, whose own bytes are never used
                 PteTensor{64},  // 3: made by the true arm
                 PteBool{},      // 4
                 PteTensor{64},  // 5: made by the false arm
                 PteTensor{48},  // 6: the second result
                 PteTensor{96},  // 7: made by the true arm; the false arm returns the input
                 PteBool{},      // 8
                 PteTensor{112}},
      .inputs = {0, 1},
      .outputs = {9},
      .instructions = {JumpFalse(1, 4), Relu(0, 3), Move(3, 2), JumpFalse(4, 6),    // 0
                       Relu(0, 5), Move(5, 2),                                      // 4
                       JumpFalse(1, 10), Relu(0, 7), Move(7, 6), JumpFalse(8, 11),  // 6
                       Move(0, 6),                                                  // 10
                       Call("aten::add.out", {2, 6, 9, 9})},
  };
}

PteMethod MapOverRows() {
  return {
      .values = {PteTensor{0, {2, 4}},   // 32 bytes
                 PteTensor{32},          // 1: a second input, which every trip reads
                 PteTensor{48, {2, 4}},  // 2: the result, of 32 bytes
                 PteInt{},               // 3: the row
                 PteInt{},               // 4: the number of rows
                 PteTensor{80},          // 5: one row
                 PteTensor{96}, PteTensor{80}, PteBool{}},
      .inputs = {0, 1},
      .outputs = {2},
      .instructions = {Call("aten::sym_size.int", {0, 4}),
                       Call("aten::select_copy.int_out", {0, 3, 5, 5}),
                       Call("aten::add.out", {5, 1, 6, 6}), Relu(6, 7),
                       Call("executorch_prim::et_copy_index.tensor", {2, 7, 3}),
                       Call("executorch_prim::add.Scalar", {3, 3}),
                       Call("executorch_prim::eq.Scalar", {3, 4, 8}), JumpFalse(8, 1),
                       Call("executorch_prim::sub.Scalar", {3, 4, 3})},
  };
}

PteMethod WhileLoop() {
  return {
      .values = {PteTensor{0}, PteTensor{16},  // 1: a second input, which every trip reads
                 PteTensor{32},                // 2: what the trips update
                 PteTensor{48, {}, 11},        // 3: the predicate
                 PteTensor{48}, PteBool{}, PteTensor{0}},
      .inputs = {0, 1},
      .outputs = {6},
      .instructions = {Call("aten::copy_", {2, 0, 2}), Call("aten::any.all_out", {2, 3, 3}),
                       JumpFalse(3, 6), Call("aten::sub.out", {2, 1, 4, 4}),
                       Call("aten::copy_", {2, 4, 2}), JumpFalse(5, 1), Relu(2, 6)},
  };
}

LiteModel IfModel() {
  return {{
      {{{"flag", 0, {}, 6}, {"x", 16}, {"kept", 32}, {"chosen", 48}, {"y", 64}},
       {0, 1, 2},
       {4},
       {{kIf, {0, 1}, {3}, {1, 2}}, {kAdd, {2, 3}, {4}}}},
      {{{"then_in", 64}, {"then_out", 80}}, {0}, {1}, {{kRelu, {0}, {1}}}},
      {{{"else_in", 80}}, {0}, {0}, {}},
  }};
}

LiteModel WhileModel() {
  return {{
      {{{"x", 0}, {"kept", 16}, {"last", 32}, {"y", 0}},
       {0, 1},
       {3},
       {{kWhile, {0}, {2}, {1, 2}}, {kAdd, {1, 2}, {3}}}},
      {{{"cond_in", 48}, {"again", 64}}, {0}, {1}, {{kRelu, {0}, {1}}}},
      {{{"body_in", 64}, {"body_out", 48}}, {0}, {1}, {{kRelu, {0}, {1}}}},
  }};
}

LiteModel NpuModel() {
  return {{{
      {{.name = "commands", .data = "0123456789abcdef"},
       {.name = "weights", .data = "0123456789abcdef"},
       {"scratch", 0, {256}},
       {"scratch_fast", 0, {512}},
       {"x", 0, {64}},
       {"kept", 128},
       {"features", 16},
       {"y", 32}},
      {4, 5},
      {7},
      {{kCustom, {0, 1, 2, 3, 4}, {6}, {}, "ethos-u"}, {kAdd, {5, 6}, {7}}},
  }}};
}

LiteModel LiteChain(int second) {
  return {{{{{"x", 0}, {"a", 16}, {"y", 0}, {.name = "w", .data = "0123456789abcdef"}},
            {0},
            {2},
            {{kAdd, {0, 3, -1}, {1}}, {second, {1}, {2}}}}}};
}

LiteModel CallOnceModel() {
  LiteModel model = LiteChain();
  model.subgraphs[0].operators.insert(model.subgraphs[0].operators.begin(),
                                      {kCallOnce, {}, {}, {1}});
  model.subgraphs.push_back({{{"zero", 16}}, {}, {}, {{kRelu, {1}, {0}}}});
  model.subgraphs[1].tensors.push_back({.name = "c", .data = "0123456789abcdef"});
  return model;
}

LiteModel TwoCallsModel() {
  LiteModel model = IfModel();
  model.subgraphs[0].operators[1] = {kIf, {0, 3}, {4}, {1, 2}};
  model.subgraphs[0].outputs = {4, 2};
  model.tensor("y").offset = 96;
  return model;
}

LiteModel ScratchModel() {
  constexpr std::uint8_t kFloat = 0;
  return {
      .subgraphs = {{{{"x", -1, {16}, kFloat}, {"a", -1, {16}, kFloat}, {"y", -1, {16}, kFloat}},
                     {0},
                     {2},
                     {{kRelu, {0}, {1}}, {kAddN, {1, 0}, {2}}}}},
      .planned = false};
}

LiteModel SubgraphVariableModel() {
  LiteModel model = Plain(IfModel());
  model.subgraphs[1] = {{{"then_in"}, {.name = "state", .variable = true}, {"then_out"}},
                        {0},
                        {2},
                        {{kAdd, {0, 1}, {2}}}};
  return model;
}

LiteModel Moved(LiteModel model, const std::string& tensor, std::int32_t offset) {
  model.tensor(tensor).offset = offset;
  return model;
}

LiteModel Plain(LiteModel model) {
  model.planned = false;
  return model;
}

}  // namespace memreuse::samples
