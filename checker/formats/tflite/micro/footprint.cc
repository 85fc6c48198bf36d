// Replays MicroInterpreter::AllocateTensors() in one arena that is aligned to 16 bytes. The tail
// grows down from its end. Until the head is reserved, its start holds the scratch requests, and
// above them the temporaries of the kernel or the planner that is at work.
#include "checker/formats/tflite/micro/footprint.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "checker/formats/tflite/micro/kernels.h"

namespace memreuse::tflite::micro {
namespace {

// sizeof(), with 32-bit pointers.
constexpr std::int64_t kPointerBytes = 4;
// SingleArenaBufferAllocator, GreedyMemoryPlanner, MicroAllocator and MicroBuiltinDataAllocator.
constexpr std::int64_t kAllocatorsBytes = 36 + 44 + 36 + 8;
constexpr std::int64_t kSubgraphRecordBytes = 8;
constexpr std::int64_t kEvalTensorRecordBytes = 12;
constexpr std::int64_t kNodeRecordBytes = 32;
constexpr std::int64_t kScratchRequestBytes = 12;
constexpr std::int64_t kAllocationInfoBytes = 24;
constexpr std::int64_t kPlannerBytesPerBuffer = 40;
constexpr std::int64_t kResourceTableBytes = 16;
constexpr std::int64_t kResourceRecordBytes = 20;

constexpr std::int64_t kSpareScratchRequests = 12;  // Room for those of the next operator.
constexpr auto kBufferAlignment = static_cast<std::int64_t>(kArenaAlignment);

// The resource variables, which operators in any subgraph find by name.
class ResourceVariables {
 public:
  // A handle without a container matches the first variable of its name in any container.
  std::size_t Find(const Node& handle) {
    const std::optional<FlatTable>& options = handle.op().options;
    const bool named = options && handle.op().options_tag == static_cast<int>(Options::kVarHandle);
    const std::string_view container = named ? options->Elements(0) : "";
    const std::string_view name = named ? options->Elements(1) : "";
    const auto first = by_name_.try_emplace(name, ids_.size()).first;
    const bool any_container = !named || !options->TargetOf(0);
    if (any_container && first->second < ids_.size()) return first->second;
    return ids_.try_emplace({container, name}, ids_.size()).first->second;
  }

  // True the first time: that assignment sizes the variable.
  bool Assign(std::size_t id) { return assigned_.insert(id).second; }

  std::int64_t count() const { return std::ssize(ids_); }

 private:
  std::map<std::string_view, std::size_t> by_name_;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> ids_;
  std::set<std::size_t> assigned_;
};

class AllocationReplay {
 public:
  AllocationReplay(const Model& model, Target target) : model_(model), target_(target) {}

  Footprint Run() {
    AllocateRecords();
    InitKernels();
    for (const Subgraph& subgraph : model_.subgraphs) PrepareKernels(subgraph);
    Allocate(kPointerBytes * scratch_count_, kPointerBytes);
    AllocateVariables();
    RunPlanner();
    AllocateInterface();
    // The firmware makes their table, in this arena or in another.
    if (resources_.count() > 0) {
      footprint_.margin_bytes +=
          kResourceTableBytes + kBufferAlignment +
          RoundedUp(kResourceRecordBytes * resources_.count(), kBufferAlignment);
    }
    footprint_.tail_bytes = tail_bytes_;
    return std::move(footprint_);
  }

 private:
  void Allocate(std::int64_t size_bytes, std::int64_t alignment = kBufferAlignment) {
    constexpr auto kMaxBytes = static_cast<std::int64_t>(kMaxNumber / 2);
    tail_bytes_ = RoundedUp(std::min(tail_bytes_ + size_bytes, kMaxBytes), alignment);
  }

  std::int64_t RequestBytes() const {
    return kScratchRequestBytes * (scratch_count_ + kSpareScratchRequests);
  }

  void Reach(std::int64_t arena_bytes) {
    footprint_.startup_bytes = std::max<Bytes>(footprint_.startup_bytes, arena_bytes);
  }

  void AllocateRecords() {
    Allocate(kAllocatorsBytes, kPointerBytes);
    for (const Subgraph& subgraph : model_.subgraphs) {
      Allocate(kSubgraphRecordBytes + kEvalTensorRecordBytes * std::ssize(subgraph.tensors) +
                   kNodeRecordBytes * std::ssize(subgraph.operators),
               kPointerBytes);
    }
  }

  // Every operator's options are parsed before the first Init runs.
  void InitKernels() {
    std::vector<const KernelRow*> rows;
    for (const Subgraph& subgraph : model_.subgraphs) {
      for (const Operator& op : subgraph.operators) {
        if (const KernelRow* row = FindKernel(op)) rows.push_back(row);
      }
    }
    for (const KernelRow* row : rows) {
      // Those of under four bytes hold only bools.
      Allocate(row->options_bytes, row->options_bytes < 4 ? 1 : 4);
    }
    for (const KernelRow* row : rows) {
      const bool is_cmsis = target_ != Target::kReference && row->cmsis_data_bytes > 0;
      if (row->data_bytes > 0) Allocate(is_cmsis ? row->cmsis_data_bytes : row->data_bytes);
    }
  }

  void PrepareKernels(const Subgraph& subgraph) {
    std::vector<OperatorNeeds>& needs = footprint_.operators.emplace_back();
    std::map<Index, std::size_t> handles;
    for (const Operator& op : subgraph.operators) {
      Preparation node(Node(subgraph, op), target_);
      const KernelRow* row = FindKernel(op);
      PrepareKernel(row, node);
      if (row && node.needs().unknown.empty()) PrepareResource(node, handles);
      for (const std::int64_t size_bytes : node.kept()) Allocate(size_bytes);
      Reach(RequestBytes() + node.temporary_bytes() + tail_bytes_);
      scratch_count_ += std::ssize(node.needs().scratch);
      footprint_.margin_bytes += node.margin_bytes();
      needs.push_back(node.needs());
    }
    for (Index i = 0; i < subgraph.tensors.size(); ++i) {
      const ModelTensor& tensor = subgraph.tensors[i];
      // A handle points into its kernel's own record.
      const bool is_placed = tensor.has_data || handles.contains(i) || tensor.Size() == 0;
      planned_count_ += tensor.is_variable ? tensor.offset != kRuntimePlaced : !is_placed;
    }
  }

  // An assignment through a handle that another subgraph made allocates nothing.
  void PrepareResource(Preparation& node, std::map<Index, std::size_t>& handles) {
    const Operator& op = node.op();
    if (op.name == "VAR_HANDLE" && node.Require(!op.outputs.empty(), kMissingOperand)) {
      handles[op.outputs.front()] = resources_.Find(node);
    } else if (op.name == "ASSIGN_VARIABLE" && node.Require(node.Input(0), kMissingOperand)) {
      node.Require(!node.input(0).has_data, "it names its variable by a constant");
      const auto handle = handles.find(op.inputs.front());
      if (handle == handles.end() || !resources_.Assign(handle->second)) return;
      const ModelTensor& value = node.input(1);
      node.Keep(ElementCount(StoredShape(value)) *
                static_cast<std::int64_t>(ElementOf(value.type).bytes));
    }
  }

  // The runtime looks a variable's offset up by its index within its own subgraph, although the
  // plan numbers the tensors of all subgraphs in one row.
  void AllocateVariables() {
    std::vector<std::int32_t> offsets;
    for (const Subgraph& subgraph : model_.subgraphs) {
      for (const ModelTensor& tensor : subgraph.tensors) offsets.push_back(tensor.offset);
    }
    for (const Subgraph& subgraph : model_.subgraphs) {
      for (std::size_t i = 0; i < subgraph.tensors.size(); ++i) {
        if (!subgraph.tensors[i].is_variable || offsets[i] != kRuntimePlaced) continue;
        Allocate(static_cast<std::int64_t>(subgraph.tensors[i].Size().value_or(0)));
      }
    }
  }

  // The planner works in the aligned space between the lifetimes and the tail.
  void RunPlanner() {
    std::int64_t below = RequestBytes() + kAllocationInfoBytes * scratch_count_;
    for (const Subgraph& subgraph : model_.subgraphs) {
      below += kPointerBytes + kAllocationInfoBytes * std::ssize(subgraph.tensors);
    }
    Reach(RoundedUp(below, kBufferAlignment) + RoundedUp(tail_bytes_, kBufferAlignment) +
          kPlannerBytesPerBuffer * (planned_count_ + scratch_count_));
  }

  // The TfLiteTensors that the firmware gets from input() and output().
  void AllocateInterface() {
    const Subgraph& main = model_.subgraphs.front();
    std::vector<Index> inputs = main.inputs;
    inputs.insert(inputs.end(), main.scratch_inputs.begin(), main.scratch_inputs.end());
    for (const std::vector<Index>& list : {inputs, main.outputs}) {
      Allocate(kPointerBytes * std::ssize(list));
      for (const Index i : list) Allocate(TensorRecordBytes(main.tensors[i]), kPointerBytes);
    }
  }

  const Model& model_;
  Target target_;
  Footprint footprint_;
  ResourceVariables resources_;
  std::int64_t tail_bytes_ = 0;
  std::int64_t scratch_count_ = 0;
  std::int64_t planned_count_ = 0;  // Of tensors.
};

}  // namespace

Footprint MeasureFootprint(const Model& model, Target target) {
  return AllocationReplay(model, target).Run();
}

}  // namespace memreuse::tflite::micro
