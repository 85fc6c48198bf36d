// Spells small .pte and .tflite files, for the constructs of which there is no public sample.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace memreuse::samples {

using Ints = std::vector<std::int32_t>;

struct PteTensor {
  std::optional<std::uint64_t> offset;  // Absent: not planned.
  Ints sizes = {4};
  std::uint8_t type = 6;  // Float.
  std::uint32_t memory = 1;
  std::uint32_t data_index = 0;
  std::string name;
  std::uint8_t dynamism = 0;
  std::optional<std::string> dim_order;
};
struct PteBool {
  bool value = false;
};
struct PteInt {
  std::int64_t value = 0;
};
struct PteInts {
  std::vector<std::int64_t> members;  // Each names an integer value.
};
struct PteList {
  Ints members;
  bool optional = false;
};
using PteValue = std::variant<PteTensor, PteBool, PteInt, PteList, PteInts>;

struct PteInstruction {
  std::uint8_t tag = 1;
  std::string name;  // "aten::add.out"
  Ints args;
  std::string data;  // A delegate's.
};
inline PteInstruction Call(std::string name, Ints args) {
  return {1, std::move(name), std::move(args)};
}
inline PteInstruction Delegate(Ints args, std::string backend = "Backend", std::string data = "") {
  return {2, std::move(backend), std::move(args), std::move(data)};
}
inline PteInstruction Free(int value) { return {5, "", {value, 0}}; }
inline PteInstruction Move(int from, int to) { return {3, "", {from, to}}; }
inline PteInstruction JumpFalse(int condition, int to) { return {4, "", {condition, to}}; }
// An operator that reads `from` and fills `to`.
inline PteInstruction Relu(int from, int to) { return Call("aten::relu.out", {from, to, to}); }

struct PteMethod {
  std::string name = "forward";
  std::vector<PteValue> values;
  Ints inputs = {0};
  Ints outputs;
  std::vector<PteInstruction> instructions;
  std::vector<std::int64_t> memory_sizes = {0, 256};

  PteTensor& tensor(int value) { return std::get<PteTensor>(values.at(value)); }
};

struct PteLayout {
  // With a segment, the file has an extended header and ends in those bytes, at a multiple of 128.
  std::string segment;
  // Where the data of each index starts in it; entry 0 is unused.
  std::vector<std::uint64_t> constants;
  std::vector<std::uint64_t> initial_states;
  // 1: equal addresses are one table. 2: so are equal tensors. 3: so are equal values and sizes.
  int sharing = 0;
};

std::string PteFile(const std::vector<PteMethod>& methods, const PteLayout& layout = {});

// A .bpte file with one test case, whose input is "test data".
std::string BundledFile(const std::string& program, bool program_first = true);

// What an XNNPACK delegate says of its arguments.
std::string XnnpackData(std::size_t inputs, std::size_t results);

// Safe plans. Value 0 is the input, and every tensor has 16 bytes unless a remark says otherwise.
PteMethod TwoConds();
PteMethod MapOverRows();
PteMethod WhileLoop();

enum Builtin {
  kAdd = 0,
  kRelu = 19,
  kReshape = 22,
  kCustom = 32,
  kAddN = 106,
  kIf = 118,
  kWhile = 119,
  kCallOnce = 129
};

struct LiteTensor {
  std::string name;
  std::int32_t offset = -1;
  Ints shape = {16};
  std::uint8_t type = 9;  // Int8.
  std::string data;
  bool variable = false;
  bool data_outside = false;  // After the flatbuffer, as in very large models.
};

struct LiteOperator {
  int code = kRelu;
  Ints inputs;
  Ints outputs;
  Ints subgraphs;
  std::string custom;
};

struct LiteSubgraph {
  std::vector<LiteTensor> tensors;
  Ints inputs;
  Ints outputs;
  std::vector<LiteOperator> operators;
};

struct LiteModel {
  std::vector<LiteSubgraph> subgraphs;
  bool planned = true;
  std::optional<Ints> plan_words;  // In place of those that the tensors' offsets give.
  bool unknown_field = false;
  bool old_codes = false;  // Only in the field that the schema had first.

  LiteTensor& tensor(const std::string& name);
};

std::string TfliteFile(const LiteModel& model);

// Safe plans, in which tensor "kept" is live across the operator that each is named for.
LiteModel IfModel();
LiteModel WhileModel();
LiteModel NpuModel();

// More safe plans. y = second(x + w), by way of "a".
LiteModel LiteChain(int second = kRelu);
LiteModel CallOnceModel();
LiteModel TwoCallsModel();
// y = ADD_N(relu(x), x), of 64 bytes each, with no plan. ADD_N asks for 8 bytes of scratch.
LiteModel ScratchModel();
// An IF whose first arm has a variable at index 1, with no plan.
LiteModel SubgraphVariableModel();

LiteModel Moved(LiteModel model, const std::string& tensor, std::int32_t offset);
LiteModel Plain(LiteModel model);

// As `xxd -i` writes it.
std::string AsCArray(const std::string& bytes);

}  // namespace memreuse::samples
