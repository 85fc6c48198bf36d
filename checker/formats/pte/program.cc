#include "checker/formats/pte/program.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/pte/container.h"
#include "checker/formats/pte/value_decoder.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

constexpr std::size_t kMaxMethodNameBytes = 1024;  // It starts every id.

void VisitChain(const FlatTable& chain) {
  for (const int slot : {0, 1}) chain.Elements(slot, 4);
  for (const FlatTable& frames : chain.Tables(3, "FrameList")) {
    for (const FlatTable& frame : frames.Tables(0, "Frame")) {
      for (const int slot : {0, 2, 3}) frame.Elements(slot);
    }
  }
}

class MethodDecoder {
 public:
  MethodDecoder(const FlatTable& table, std::string name, const StoredData& data)
      : table_(table), data_(data) {
    method_.name = std::move(name);
  }

  Method Decode() {
    if (const auto meta = table_.Table(1, "ContainerMetadata")) {
      for (const int slot : {0, 1}) meta->String(slot);
    }
    DecodeMemories();
    DecodeValues(table_.Tables(2, "EValue"), data_, method_);
    place_ = method_.name;
    method_.inputs = ValueIds(table_.Numbers<std::int32_t>(3));
    method_.outputs = ValueIds(table_.Numbers<std::int32_t>(4));
    for (const FlatTable& op : table_.Tables(6, "Operator")) {
      operators_.push_back({.name = op.String(0), .overload = op.String(1)});
    }
    for (const FlatTable& delegate : table_.Tables(7, "BackendDelegate")) {
      delegates_.push_back(DecodeDelegate(delegate));
    }
    for (const FlatTable& chain : table_.Tables(5, "Chain")) DecodeChain(chain);
    ForgetVaryingNumbers();
    return std::move(method_);
  }

 private:
  [[noreturn]] void Refuse(const std::string& cause) const { throw InputError(place_, cause); }

  std::vector<ValueId> ValueIds(const std::vector<std::int32_t>& numbers) const {
    return ValuesAmong(numbers, method_.values.size(), place_);
  }

  Instruction DecodeDelegate(const FlatTable& table) const {
    for (const FlatTable& spec : table.Tables(2, "CompileSpec")) {
      spec.String(0);
      spec.Elements(1);
    }
    Instruction call{.kind = InstructionKind::kDelegate, .name = table.String(0)};
    if (const auto code = table.Table(1, "BackendDelegateDataReference")) {
      const int location = code->Number<std::uint8_t>(0);
      if (location > 1) Refuse(fmt::format("DataLocation {} is not supported", location));
      const auto& blobs = location == 0 ? data_.inline_delegates : data_.segments;
      const std::uint32_t index = IndexAmong(code->Number<std::uint32_t>(1), blobs.size(),
                                             location == 0 ? "delegate blob" : "segment", place_);
      call.signature = SignatureOf(call.name, blobs[index]);
    }
    return call;
  }

  // Inputs, and what instructions give as their result, change from run to run.
  void ForgetVaryingNumbers() {
    for (const ValueId input : method_.inputs) method_.values[input].number.reset();
    for (const Instruction& call : method_.instructions) {
      const std::size_t results = call.kind == InstructionKind::kDelegate ? call.args.size() : 1;
      for (std::size_t i = call.args.size() - std::min(results, call.args.size());
           i < call.args.size(); ++i) {
        method_.values[call.args[i]].number.reset();
      }
    }
  }

  void DecodeMemories() {
    const std::vector<std::int64_t> sizes = table_.Numbers<std::int64_t>(8);
    for (std::size_t memory = 1; memory < sizes.size(); ++memory) {
      place_ = fmt::format("{}/{}", method_.name, memory);
      if (static_cast<Bytes>(sizes[memory]) > kMaxNumber) {
        Refuse(fmt::format("the arena's size, {}, is negative or too large", sizes[memory]));
      }
      method_.memory_sizes.push_back(sizes[memory]);
    }
  }

  void DecodeChain(const FlatTable& chain) {
    VisitChain(chain);
    const std::vector<FlatTable> tables = chain.Tables(2, "Instruction");
    const std::size_t start = method_.instructions.size();
    for (const FlatTable& table : tables) {
      place_ = method_.InstructionName(method_.instructions.size());
      Instruction instruction = DecodeInstruction(table);
      if (instruction.destination > tables.size()) Refuse("it jumps out of its chain");
      instruction.destination += start;
      method_.instructions.push_back(std::move(instruction));
    }
  }

  Instruction DecodeInstruction(const FlatTable& table) const {
    const auto kind = static_cast<InstructionKind>(table.Number<std::uint8_t>(0));
    if (kind < InstructionKind::kKernel || kind > InstructionKind::kFree) {
      Refuse(fmt::format("instruction type {} is not supported", static_cast<int>(kind)));
    }
    const std::optional<FlatTable> call = table.Table(1, "InstructionArguments");
    if (!call) Refuse("the instruction has no arguments");
    const auto first = call->Number<std::int32_t>(0);
    switch (kind) {
      case InstructionKind::kMove:
        return {.kind = kind,
                .name = "MoveCall",
                .args = ValueIds({first, call->Number<std::int32_t>(1)})};
      case InstructionKind::kJumpFalse:
        return {.kind = kind,
                .name = "JumpFalseCall",
                .args = ValueIds({first}),
                .destination = call->Number<std::uint32_t>(1)};
      case InstructionKind::kFree:
        return {.kind = kind, .name = "FreeCall", .args = ValueIds({first})};
      case InstructionKind::kKernel:
      case InstructionKind::kDelegate:
        break;
    }
    Instruction instruction =
        kind == InstructionKind::kKernel
            ? operators_[IndexAmong(first, operators_.size(), "operator", place_)]
            : delegates_[IndexAmong(first, delegates_.size(), "delegate", place_)];
    instruction.args = ValueIds(call->Numbers<std::int32_t>(1));
    return instruction;
  }

  const FlatTable& table_;
  const StoredData& data_;
  Method method_;
  std::vector<Instruction> operators_;  // These two lack only their arguments.
  std::vector<Instruction> delegates_;
  std::string place_;
};

}  // namespace

// A complex number is aligned as each of its halves.
Bytes TensorValue::Alignment() const {
  constexpr int kComplexHalf = 8;
  constexpr int kComplexDouble = 10;
  if (size == 0) return 1;
  return scalar_type >= kComplexHalf && scalar_type <= kComplexDouble ? type.bytes / 2 : type.bytes;
}

std::optional<std::vector<std::int64_t>> Method::Numbers(ValueId list) const {
  constexpr std::size_t kLongest = 64;  // No shape takes more, and a list may be named often.
  if (!values[list].numbers || values[list].numbers->size() > kLongest) return std::nullopt;
  std::vector<std::int64_t> numbers;
  for (const ValueId member : *values[list].numbers) {
    const std::optional<std::int64_t>& number = values[member].number;
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::string Method::ValueName(ValueId value) const {
  return fmt::format("{}/values[{}]", name, value);
}

std::string Method::InstructionName(std::size_t instruction) const {
  return fmt::format("{}/instructions[{}]", name, instruction);
}

std::vector<Method> DecodeProgram(std::string_view file) {
  const ProgramParts parts = PartsOf(file);
  FlatFile flat(parts.flatbuffer);
  const FlatTable program = flat.Root("Program");
  const StoredData data = ReadStoredData(program, file, parts.segment_base);
  DistinctIds names;
  std::vector<Method> methods;
  for (const FlatTable& table : program.Tables(1, "ExecutionPlan")) {
    const std::string_view name = table.String(0);
    if (name.size() > kMaxMethodNameBytes) {
      throw InputError("method " + Quote(name),
                       fmt::format("its name is over {} bytes long", kMaxMethodNameBytes));
    }
    methods.push_back(MethodDecoder(table, names.Claim(name), data).Decode());
  }
  if (methods.empty()) throw InputError("", "the program has no method");
  return methods;
}

}  // namespace memreuse::pte
