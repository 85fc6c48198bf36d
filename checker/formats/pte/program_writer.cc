#include "checker/formats/pte/program_writer.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "checker/formats/flatbuffer/flat_editor.h"
#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/pte/container.h"
#include "checker/support/input_error.h"

namespace memreuse::pte {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint32_t);
constexpr int kMethodValuesSlot = 2;
constexpr int kMemorySizesSlot = 8;
constexpr int kValueContentSlot = 1;
constexpr int kAllocationSlot = 6;
constexpr int kExtraInfoSlot = 9;
constexpr int kExtraInfoSlots = 5;

// The way from a method to one planned tensor's address.
struct AllocationPath {
  std::size_t list_entry = 0;  // Its position in the method's `values`.
  FlatTable value;
  FlatTable tensor;
  FlatTable details;
  Allocation wanted;
};

class ProgramWriter {
 public:
  explicit ProgramWriter(std::string_view flatbuffer) : file_(flatbuffer), editor_(flatbuffer) {}

  std::string Write(std::span<const MethodPlan> plans) && {
    const std::vector<FlatTable> methods = file_.Root("Program").Tables(1, "ExecutionPlan");
    for (std::size_t i = 0; i < methods.size(); ++i) FindPaths(methods[i], plans[i]);
    for (std::size_t i = 0; i < methods.size(); ++i) WriteSizes(methods[i], plans[i]);
    for (const AllocationPath& path : paths_) WriteAllocation(path);
    return std::move(editor_).Finish();
  }

 private:
  bool IsShared(std::size_t position) const { return users_.at(position) > 1; }

  void FindPaths(const FlatTable& method, const MethodPlan& plan) {
    ++users_[method.TargetOf(kMemorySizesSlot).value_or(0)];
    const std::vector<FlatTable> values = method.Tables(kMethodValuesSlot, "EValue");
    const std::size_t list = method.TargetOf(kMethodValuesSlot).value_or(0) + kWordBytes;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::optional<Allocation>& wanted = plan.allocations[i];
      const auto tensor = wanted ? values[i].Table(kValueContentSlot, "Tensor") : std::nullopt;
      const auto details =
          tensor ? tensor->Table(kAllocationSlot, "AllocationDetails") : std::nullopt;
      if (!wanted || !tensor || !details) continue;
      paths_.push_back({list + i * kWordBytes, values[i], *tensor, *details, *wanted});
      for (const FlatTable& table : {values[i], *tensor, *details}) ++users_[table.position()];
    }
  }

  void WriteSizes(const FlatTable& method, const MethodPlan& plan) {
    std::vector<Bytes> sizes = method.Numbers<Bytes>(kMemorySizesSlot);
    if (sizes.empty() || std::ranges::equal(std::span(sizes).subspan(1), plan.memory_sizes)) return;
    std::ranges::copy(plan.memory_sizes, sizes.begin() + 1);
    const std::string_view bytes(reinterpret_cast<const char*>(sizes.data()),
                                 sizes.size() * sizeof(Bytes));
    const std::size_t vector = method.TargetOf(kMemorySizesSlot).value_or(0);
    if (!IsShared(vector)) return editor_.PutBytes(vector + kWordBytes, bytes);
    editor_.Point(FieldOf(method, kMemorySizesSlot, method.position()),
                  editor_.AppendVector(bytes, sizes.size(), sizeof(Bytes)));
  }

  void WriteAllocation(const AllocationPath& path) {
    const std::array<std::uint32_t, 3> fields = {
        path.wanted.memory, static_cast<std::uint32_t>(path.wanted.offset),
        static_cast<std::uint32_t>(path.wanted.offset >> 32)};
    bool differs = false;
    bool has_room = !IsShared(path.details.position());
    for (int slot = 0; slot < std::ssize(fields); ++slot) {
      if (path.details.Number<std::uint32_t>(slot) == fields[slot]) continue;
      differs = true;
      has_room &= path.details.FieldAt(slot, kWordBytes).has_value();
    }
    if (!differs) return;
    if (!has_room) {
      const std::size_t field = FieldOf(path.tensor, kAllocationSlot, OwnTensor(path));
      return editor_.Point(field, editor_.AppendTable(fields));
    }
    for (int slot = 0; slot < std::ssize(fields); ++slot) {
      if (const auto field = path.details.FieldAt(slot, kWordBytes))
        editor_.Put(*field, fields[slot]);
    }
  }

  // Where a field that `table` has lies in it, or in its copy, which starts at `start`.
  static std::size_t FieldOf(const FlatTable& table, int slot, std::size_t start) {
    return start + table.FieldAt(slot, kWordBytes).value_or(0) - table.position();
  }

  // The position of a Tensor table that no other value leads to.
  std::size_t OwnTensor(const AllocationPath& path) {
    if (!IsShared(path.tensor.position())) return path.tensor.position();
    std::size_t value = path.value.position();
    if (IsShared(value)) {
      value = editor_.AppendCopy(value);
      editor_.Point(path.list_entry, value);
    }
    const std::size_t tensor = CopyTable(path.tensor, kExtraInfoSlot + 1);
    editor_.Point(FieldOf(path.value, kValueContentSlot, value), tensor);
    CopyVector(path.tensor, 2, sizeof(std::int32_t), tensor);
    CopyVector(path.tensor, 3, 1, tensor);
    if (const auto extra = path.tensor.Table(kExtraInfoSlot, "ExtraTensorInfo")) {
      const std::size_t copy = CopyTable(*extra, kExtraInfoSlots);
      editor_.Point(FieldOf(path.tensor, kExtraInfoSlot, tensor), copy);
      CopyVector(*extra, 1, 1, copy);
    }
    return tensor;
  }

  std::size_t CopyTable(const FlatTable& table, int known_slots) {
    if (table.SlotCount() <= known_slots) return editor_.AppendCopy(table.position());
    throw InputError(
        "", "a tensor has a field that is newer than the schema that we know, and would be lost");
  }

  void CopyVector(const FlatTable& table, int slot, std::size_t element_bytes, std::size_t copy) {
    if (!table.TargetOf(slot)) return;
    const std::string_view elements = table.Elements(slot, element_bytes);
    editor_.Point(FieldOf(table, slot, copy),
                  editor_.AppendVector(elements, elements.size() / element_bytes, kWordBytes));
  }

  FlatFile file_;
  FlatEditor editor_;
  std::vector<AllocationPath> paths_;
  std::unordered_map<std::size_t, std::size_t> users_;  // By position: the paths through it.
};

}  // namespace

std::string WithPlans(std::string_view program, std::span<const MethodPlan> plans) {
  std::string result =
      WithFlatbuffer(program, ProgramWriter(PartsOf(program).flatbuffer).Write(plans));
  if (std::ranges::equal(DecodeProgram(result), plans, {}, PresentPlan)) return result;
  throw InputError(
      "", "the program's methods share their list of values, and this plan needs one for each");
}

}  // namespace memreuse::pte
