#include "checker/formats/pte/program.h"

#include <fmt/core.h>

#include <array>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

constexpr std::string_view kKnownIdentifier = "ET12";
constexpr std::size_t kMaxMethodNameBytes = 1024;  // It starts every id.

// By ScalarType.
constexpr std::array<ElementType, 30> kScalarTypes = {{
    {1, "u8"},  {1, "i8"},  {2, "i16"}, {4, "i32"},  {8, "i64"},   {2, "f16"},
    {4, "f32"}, {8, "f64"}, {4, ""},    {8, "c64"},  {16, "c128"}, {1, "bool"},
    {1, "i8"},  {1, "u8"},  {4, "i32"}, {2, "bf16"}, {1, ""},      {1, ""},
    {1, ""},    {1, ""},    {1, ""},    {1, ""},     {2, ""},      {1, "f8"},
    {1, "f8"},  {1, "f8"},  {1, "f8"},  {2, "u16"},  {4, "u32"},   {8, "u64"},
}};

enum ValueTag {
  kNullTag = 1,
  kIntTag,
  kBoolTag,
  kDoubleTag,
  kTensorTag,
  kStringTag,
  kIntListTag,
  kDoubleListTag,
  kBoolListTag,
  kTensorListTag,
  kOptionalTensorListTag,
};

// Weights and delegate code may follow the flatbuffer as segments. A header then says where.
void VerifySegments(const FlatFile& file, const FlatTable& program, std::string_view bytes) {
  constexpr std::size_t kHeaderStart = 8;
  constexpr std::size_t kHeaderBytes = 24;
  std::uint64_t base = 0;
  if (bytes.substr(kHeaderStart).starts_with("eh00")) {
    const std::string_view header = file.Slice(kHeaderStart, kHeaderBytes, "the extended header");
    file.Slice(0, LoadNumber<std::uint64_t>(header.substr(8)), "the program");
    base = LoadNumber<std::uint64_t>(header.substr(16));
  }
  for (const FlatTable& segment : program.Tables(4, "DataSegment")) {
    const auto offset = segment.Number<std::uint64_t>(0);
    const auto size = segment.Number<std::uint64_t>(1);
    if (size == 0) continue;
    if (base == 0) throw InputError("", "the file has data segments, but no header to locate them");
    file.Slice(base, offset, "the data segments");
    file.Slice(base + offset, size, "a data segment");
  }
}

void VisitProgramData(const FlatTable& program) {
  for (const FlatTable& buffer : program.Tables(2, "Buffer")) buffer.Elements(0);
  for (const FlatTable& data : program.Tables(3, "BackendDelegateInlineData")) data.Elements(0);
  if (const auto constants = program.Table(5, "SubsegmentOffsets")) constants->Elements(1, 8);
  for (const FlatTable& offsets : program.Tables(6, "SubsegmentOffsets")) offsets.Elements(1, 8);
  for (const FlatTable& named : program.Tables(7, "NamedData")) named.String(0);
}

void VisitDelegate(const FlatTable& delegate) {
  delegate.Table(1, "BackendDelegateDataReference");
  for (const FlatTable& spec : delegate.Tables(2, "CompileSpec")) {
    spec.String(0);
    spec.Elements(1);
  }
}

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
  MethodDecoder(const FlatTable& table, std::string name) : table_(table) {
    method_.name = std::move(name);
  }

  Method Decode() {
    if (const auto meta = table_.Table(1, "ContainerMetadata")) {
      for (const int slot : {0, 1}) meta->String(slot);
    }
    DecodeMemories();
    const std::vector<FlatTable> values = table_.Tables(2, "EValue");
    method_.values.resize(values.size());
    for (ValueId id = 0; id < values.size(); ++id) {
      place_ = method_.ValueName(id);
      method_.values[id] = DecodeValue(values[id]);
    }
    place_ = method_.name;
    method_.inputs = ValueIds(table_.Numbers<std::int32_t>(3));
    method_.outputs = ValueIds(table_.Numbers<std::int32_t>(4));
    for (const FlatTable& op : table_.Tables(6, "Operator")) {
      operators_.push_back({.name = op.String(0), .overload = op.String(1)});
    }
    for (const FlatTable& delegate : table_.Tables(7, "BackendDelegate")) {
      VisitDelegate(delegate);
      delegates_.push_back({.kind = InstructionKind::kDelegate, .name = delegate.String(0)});
    }
    for (const FlatTable& chain : table_.Tables(5, "Chain")) DecodeChain(chain);
    return std::move(method_);
  }

 private:
  [[noreturn]] void Refuse(const std::string& cause) const { throw InputError(place_, cause); }

  std::uint32_t InRange(std::int32_t index, std::size_t count, std::string_view noun) const {
    if (index < 0 || static_cast<std::size_t>(index) >= count) {
      Refuse(fmt::format("it names {} {}, out of {}", noun, index, FormatCount(count, noun)));
    }
    return index;
  }

  std::vector<ValueId> ValueIds(const std::vector<std::int32_t>& numbers) const {
    std::vector<ValueId> ids;
    ids.reserve(numbers.size());
    for (const std::int32_t number : numbers) {
      ids.push_back(InRange(number, method_.values.size(), "value"));
    }
    return ids;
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

  Value DecodeValue(const FlatTable& table) const {
    const int tag = table.Number<std::uint8_t>(0);
    if (tag < kNullTag || tag > kOptionalTensorListTag) {
      Refuse(fmt::format("EValue type {} is not supported", tag));
    }
    const std::optional<FlatTable> content = table.Table(1, "KernelTypes");
    if (!content && tag == kNullTag) return {};
    if (!content) Refuse("the value has a type but no content");
    if (tag == kBoolTag) return {.is_false = content->Number<std::uint8_t>(0) == 0};
    if (tag == kTensorTag) return {.tensor = DecodeTensor(*content)};
    if (tag == kTensorListTag || tag == kOptionalTensorListTag) {
      std::vector<std::int32_t> members = content->Numbers<std::int32_t>(0);
      if (tag == kOptionalTensorListTag) std::erase(members, -1);
      return {.list = ValueIds(members)};
    }
    if (tag == kStringTag) content->String(0);
    if (tag == kIntListTag || tag == kDoubleListTag) content->Elements(0, 8);
    if (tag == kBoolListTag) content->Elements(0);
    return {};
  }

  TensorValue DecodeTensor(const FlatTable& table) const {
    constexpr int kUnbounded = 2;
    TensorValue tensor{.scalar_type = table.Number<std::uint8_t>(0),
                       .sizes = table.Numbers<std::int32_t>(2),
                       .data_index = table.Number<std::uint32_t>(5),
                       .unbounded = table.Number<std::uint8_t>(8) >= kUnbounded};
    if (tensor.scalar_type < std::ssize(kScalarTypes)) {
      tensor.type = kScalarTypes[tensor.scalar_type];
    }
    tensor.size = DenseSize(tensor.sizes, tensor.type).value_or(0);
    if (table.Number<std::int32_t>(1) != 0) Refuse("a storage_offset is not supported");
    table.Elements(3);
    if (const auto extra = table.Table(9, "ExtraTensorInfo")) {
      tensor.name = extra->String(1);
      tensor.data_elsewhere = extra->Number<std::uint8_t>(2) != 0;
    }
    if (const auto details = table.Table(6, "AllocationDetails")) {
      tensor.allocation = DecodeAllocation(*details, tensor);
    }
    return tensor;
  }

  Allocation DecodeAllocation(const FlatTable& table, const TensorValue& tensor) const {
    if (tensor.type.bytes == 0) {
      Refuse(fmt::format("ScalarType {} is not supported in an arena", tensor.scalar_type));
    }
    if (tensor.unbounded) Refuse("a DYNAMIC_UNBOUND shape is not supported in an arena");
    if (!DenseSize(tensor.sizes, tensor.type)) Refuse("its sizes are negative or too large");
    const Allocation allocation{
        table.Number<std::uint32_t>(0),
        table.Number<std::uint32_t>(1) | Bytes{table.Number<std::uint32_t>(2)} << 32};
    if (allocation.memory == 0 || allocation.memory > method_.memory_sizes.size()) {
      Refuse(fmt::format("its memory_id is {}, but the method has {}, counted from 1",
                         allocation.memory, FormatCount(method_.memory_sizes.size(), "arena")));
    }
    if (allocation.offset > kMaxNumber) Refuse("its offset is too large");
    return allocation;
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
    Instruction instruction = kind == InstructionKind::kKernel
                                  ? operators_[InRange(first, operators_.size(), "operator")]
                                  : delegates_[InRange(first, delegates_.size(), "delegate")];
    instruction.args = ValueIds(call->Numbers<std::int32_t>(1));
    return instruction;
  }

  const FlatTable& table_;
  Method method_;
  std::vector<Instruction> operators_;  // These two lack only their arguments.
  std::vector<Instruction> delegates_;
  std::string place_;
};

}  // namespace

std::string Method::ValueName(ValueId value) const {
  return fmt::format("{}/values[{}]", name, value);
}

std::string Method::InstructionName(std::size_t instruction) const {
  return fmt::format("{}/instructions[{}]", name, instruction);
}

std::vector<Method> DecodeProgram(std::string_view file) {
  FlatFile flat(file);
  const std::string_view identifier = flat.Slice(4, kKnownIdentifier.size(), "the identifier");
  if (identifier != kKnownIdentifier) {
    throw InputError("", fmt::format("ExecuTorch format {} is not supported, only {}",
                                     Quote(identifier), Quote(kKnownIdentifier)));
  }
  const FlatTable program = flat.Root("Program");
  VerifySegments(flat, program, file);
  VisitProgramData(program);
  DistinctIds names;
  std::vector<Method> methods;
  for (const FlatTable& table : program.Tables(1, "ExecutionPlan")) {
    const std::string_view name = table.String(0);
    if (name.size() > kMaxMethodNameBytes) {
      throw InputError("method " + Quote(name),
                       fmt::format("its name is over {} bytes long", kMaxMethodNameBytes));
    }
    methods.push_back(MethodDecoder(table, names.Claim(name)).Decode());
  }
  if (methods.empty()) throw InputError("", "the program has no method");
  return methods;
}

}  // namespace memreuse::pte
