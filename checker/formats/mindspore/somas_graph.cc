#include "checker/formats/mindspore/somas_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "checker/formats/text/attribute.h"
#include "checker/model/limits.h"
#include "checker/support/json_writer.h"
#include "checker/support/text.h"

namespace memreuse::mindspore {
namespace {

constexpr Bytes kSomasAlignment = 512;
constexpr Bytes kGuardBytes = 512;  // Before and after a contiguous list, except on a GPU.
constexpr KernelId kNoKernel = UINT32_MAX;

// An operator whose output is its input under another shape.
bool OnlyRenames(std::string_view op) {
  constexpr std::array<std::string_view, 8> kOps = {
      "Reshape", "ExpandDims", "Squeeze", "Flatten", "FlattenGrad", "Reformat", "Split", "SplitV"};
  return std::ranges::find(kOps, op) != kOps.end();
}

// An operator whose "inputs" are tensors of later kernels, which it zeroes.
bool Clears(std::string_view op) { return op.ends_with("AtomicAddrClean") || op == "MemSet"; }

// The first tensors are the rows of `All Tensors`, in order; the parameters follow.
class InfoTranslator {
 public:
  explicit InfoTranslator(const SomasInfo& info)
      : info_(info),
        rows_(info.tensors),
        producer_(rows_.size(), kNoKernel),
        first_need_(rows_.size(), kNoKernel),
        last_need_(rows_.size(), 0) {}

  Document Translate() && {
    AddTensors();
    AddKernels();
    AddReads();
    AddOrder();
    JoinUnions();
    LengthenLives();
    AddContiguousLists();
    AddPlan();
    graph().assumptions.emplace_back(
        "A SOMAS dump does not mark every graph output; an unmarked tensor is free after its last "
        "reader.");
    return std::move(document_);
  }

 private:
  Graph& graph() { return document_.graph; }

  TensorId AddTensor(Label label, const Scanner& place, Tensor tensor) {
    const auto id = static_cast<TensorId>(graph().tensors.size());
    if (id >= kMaxTensors) throw place.Error("there are over " + FormatCount(id, "tensor"));
    if (!id_of_.emplace(label, id).second) throw place.Error(label.Id() + " is listed twice");
    tensor.id = label.Id();
    graph().tensors.push_back(std::move(tensor));
    return id;
  }

  void AddTensors() {
    for (const SomasTensor& row : rows_) {
      AddTensor(row.label, row.place, {.size = row.size, .external = row.aligned_size == 0});
    }
    if (!info_.parameters) return;
    for (const SomasTensor& row : *info_.parameters) {
      AddTensor(row.label, row.place,
                {.size = row.size,
                 .kind = TensorKind::kInput,
                 .external = true,
                 .attrs = TextAttribute("name", row.source)});
    }
  }

  TensorId FindRow(Label label, const Scanner& place) const {
    const auto found = id_of_.find(label);
    if (found == id_of_.end() || found->second >= rows_.size()) {
      throw place.Error(label.Id() + " is not among the tensors");
    }
    return found->second;
  }

  void Need(TensorId row, KernelId step) {
    first_need_[row] = std::min(first_need_[row], step);
    last_need_[row] = std::max(last_need_[row], step);
  }

  void AddKernels() {
    std::unordered_set<std::string> names;
    for (const NodeLine& node : info_.nodes) {
      graph().kernels.push_back(KernelOf(node, names));
      for (const Label label : node.outputs) Produce(FindRow(label, node.place), &Kernel::outputs);
      for (const Label label : node.workspaces) {
        Produce(FindRow(label, node.place), &Kernel::workspaces);
      }
    }
    for (TensorId row = 0; row < rows_.size(); ++row) {
      if (producer_[row] != kNoKernel) continue;
      throw rows_[row].place.Error(rows_[row].label.Id() + " has no producer; is a line missing?");
    }
  }

  // A subgraph that runs twice is listed twice with the same tensors. The second run is taken to
  // read them, which keeps them alive and ordered.
  void Produce(TensorId row, std::vector<TensorId> Kernel::*list) {
    const auto step = static_cast<KernelId>(graph().kernels.size() - 1);
    Need(row, step);
    if (producer_[row] == kNoKernel) {
      producer_[row] = step;
      (graph().kernels[step].*list).push_back(row);
      return;
    }
    if (producer_[row] == step) {
      throw info_.nodes[step].place.Error(rows_[row].label.Id() + " is written twice");
    }
    graph().kernels[step].inputs.push_back(row);
    Kernel& first = graph().kernels[producer_[row]];
    if (std::erase(first.workspaces, row) > 0) first.outputs.push_back(row);
  }

  void AddReads() {
    for (KernelId step = 0; step < info_.nodes.size(); ++step) {
      const NodeLine& node = info_.nodes[step];
      Kernel& kernel = graph().kernels[step];
      for (const Label label : node.inputs) {
        if (label.series == Series::kParameter) {
          if (const auto found = id_of_.find(label); found != id_of_.end()) {
            kernel.inputs.push_back(found->second);
          } else if (info_.parameters) {
            throw node.place.Error(label.Id() + " is not among the parameters");
          }
          continue;
        }
        const TensorId row = FindRow(label, node.place);
        const bool clears = Clears(kernel.op) && producer_[row] > step;
        if (!clears) kernel.inputs.push_back(row);
        // Nothing can come between a tensor's clearing and the very next kernel.
        if (clears ? producer_[row] > step + 1 : producer_[row] < step) Need(row, step);
      }
    }
  }

  void AddOrder() {
    std::set<std::pair<Step, Step>> edges;
    for (const SomasTensor& control : info_.controls) {
      if (control.life.first >= control.life.end - 1 ||
          control.life.end > std::ssize(info_.nodes)) {
        throw control.place.Error(control.label.Id() + " does not lead from a node to a later one");
      }
      edges.emplace(control.life.first, control.life.end - 1);
    }
    std::map<StreamId, Interval> spans;
    for (KernelId step = 0; step < info_.nodes.size(); ++step) {
      spans.try_emplace(info_.nodes[step].stream, Interval{step, step}).first->second.last = step;
    }
    for (const std::vector<StreamId>& group : info_.stream_groups) OrderGroup(group, spans, edges);
    for (const auto& [from, to] : edges) {
      graph().syncs.push_back({static_cast<KernelId>(from), static_cast<KernelId>(to)});
    }
    // Where SOMAS distrusts the listed order, it gives each node a stream of its own number.
    parallel_ = spans.size() > 2 && std::ranges::all_of(spans, [](const auto& span) {
                  return span.second.first == span.first && span.second.last == span.first;
                });
    if (parallel_) {
      graph().ordered_by.streams = false;
      for (Kernel& kernel : graph().kernels) kernel.stream = 0;
    } else if (!info_.stream_groups.empty()) {
      std::ostringstream json;
      JsonWriter(json).BeginObject().Field("stream_groups", info_.stream_groups).EndObject();
      graph().attrs = json.str();
    }
  }

  struct Interval {
    KernelId first = 0;
    KernelId last = 0;
  };

  // The streams of a group run one after another.
  void OrderGroup(const std::vector<StreamId>& group, const std::map<StreamId, Interval>& spans,
                  std::set<std::pair<Step, Step>>& edges) {
    for (std::size_t i = 1; i < group.size(); ++i) {
      const auto before = spans.find(group[i - 1]);
      const auto after = spans.find(group[i]);
      if (before == spans.end() || after == spans.end()) continue;
      if (before->second.last < after->second.first) {
        edges.emplace(before->second.last, after->second.first);
        continue;
      }
      graph().unverified.push_back(
          {.reason = fmt::format("a stream group runs stream {} after stream {}, but the nodes are "
                                 "listed in another order; the listed order was checked",
                                 group[i], group[i - 1])});
    }
  }

  // Lists that share a member are one union, led by the member that is made first.
  std::vector<TensorId> UnionLeaders() const {
    std::vector<TensorId> leader(rows_.size());
    std::iota(leader.begin(), leader.end(), 0);
    const auto find = [&leader](TensorId row) {
      while (leader[row] != row) row = leader[row] = leader[leader[row]];
      return row;
    };
    std::vector<bool> listed(rows_.size(), false);
    for (const LabelList& list : info_.unions) {
      for (const Label label : list.labels) {
        if (list.labels.size() > 1) listed[FindRow(label, list.place)] = true;
        TensorId a = find(FindRow(label, list.place));
        TensorId b = find(FindRow(list.labels.front(), list.place));
        if (std::pair(producer_[a], a) < std::pair(producer_[b], b)) std::swap(a, b);
        leader[a] = b;
      }
    }
    for (TensorId row = 0; row < rows_.size(); ++row) {
      leader[row] = find(row);
      const std::string_view type = rows_[row].type;
      const bool needs_list =
          type == "RefNodeInput" || (type == "RefNodeOutput" && rows_[row].offset > 0);
      if (!needs_list || listed[row]) continue;
      throw rows_[row].place.Error(rows_[row].label.Id() +
                                   " is in no list of refs; is the file cut off?");
    }
    return leader;
  }

  void JoinUnions() {
    leader_ = UnionLeaders();
    for (const SomasTensor& row : rows_) reserved_.push_back(row.aligned_size);
    for (TensorId row = 0; row < rows_.size(); ++row) {
      // The solver reserves for whichever member the dump lists first.
      const TensorId leader = leader_[row];
      if (rows_[leader].aligned_size > 0) continue;
      reserved_[leader] = std::max(reserved_[leader], rows_[row].aligned_size);
      graph().tensors[leader].external = reserved_[leader] == 0;
    }
    for (TensorId row = 0; row < rows_.size(); ++row) {
      const TensorId leader = leader_[row];
      if (leader == row) continue;
      // A parallel executor orders updates by edges that the dump does not show.
      const bool view = parallel_ || producer_[row] == producer_[leader] ||
                        OnlyRenames(graph().kernels[producer_[row]].op);
      Tensor& member = graph().tensors[row];
      member.alias = Alias{.kind = view ? AliasKind::kView : AliasKind::kRef, .of = leader};
      member.external = false;
      Tensor& storage = graph().tensors[leader];
      if (storage.external || member.size <= reserved_[leader]) {
        storage.size = std::max(storage.size, member.size);
      }
    }
  }

  void LengthenLives() {
    const Step end = std::ssize(info_.nodes);
    for (TensorId id = 0; id < rows_.size(); ++id) {
      const SomasTensor& row = rows_[id];
      Tensor& tensor = graph().tensors[id];
      const bool summary = row.type == "SummaryInput";
      const bool output = summary || row.type == "GraphOutput";
      if (summary) tensor.attrs = std::string(R"({"summary":true})");
      const bool early = row.lifelong.from_start || first_need_[id] < producer_[id];
      const bool workspace = std::ranges::count(graph().kernels[producer_[id]].workspaces, id) > 0;
      const bool late = output || row.lifelong.to_end;
      if (output || (late && !early && !workspace)) graph().outputs.push_back(id);
      if (!early && !(late && workspace)) continue;
      tensor.live = std::vector<StepRange>{{row.lifelong.from_start ? 0 : Step{first_need_[id]},
                                            late ? end + 1 : Step{last_need_[id]} + 1}};
    }
  }

  // The first generation does not print them: they are the inputs, and the outputs, of each
  // communication node, unless the first is in a list already.
  std::vector<LabelList> ContiguousLabels() const {
    if (info_.second_generation) return info_.contiguous;
    std::vector<LabelList> lists;
    std::set<Label> listed;
    for (const NodeLine& node : info_.nodes) {
      if (!node.communication) continue;
      for (std::vector<Label> labels : {node.inputs, node.outputs}) {
        std::erase_if(labels, [](Label label) { return label.series != Series::kTensor; });
        if (labels.empty() || listed.contains(labels.front())) continue;
        listed.insert(labels.begin(), labels.end());
        lists.push_back({node.place, std::move(labels)});
      }
    }
    return lists;
  }

  void AddContiguousLists() {
    for (const LabelList& list : ContiguousLabels()) {
      std::vector<TensorId> members;
      for (const Label label : list.labels) {
        const TensorId row = FindRow(label, list.place);
        if (rows_[row].aligned_size > 0) members.push_back(row);
      }
      if (members.empty()) continue;
      if (std::set(members.begin(), members.end()).size() < members.size()) {
        throw list.place.Error("a tensor comes twice in a list that must be contiguous");
      }
      DropLeadingGuard(members);
      if (members.size() > 1) graph().contiguous.push_back(std::move(members));
    }
  }

  // A list's first member shows its offset after the guard, but its size with the guard.
  void DropLeadingGuard(const std::vector<TensorId>& members) {
    constexpr Bytes kPadding = 32;
    const SomasTensor& first = rows_[members.front()];
    const bool guarded =
        first.aligned_size >= RoundUp(first.size + kPadding, kSomasAlignment) + kGuardBytes;
    const bool shifted =
        members.size() == 1 || rows_[members[1]].offset != first.offset + first.aligned_size;
    if (guarded && shifted) reserved_[members.front()] = first.aligned_size - kGuardBytes;
  }

  void AddPlan() {
    Arena& arena = document_.plan.arenas.front();
    if (std::ranges::all_of(reserved_, [](Bytes size) { return size % kSomasAlignment == 0; })) {
      arena.alignment = kSomasAlignment;
    }
    if (!info_.solved) return;
    arena.size = info_.total_size;
    std::vector<Placement>& placements = document_.plan.placements.emplace();
    for (TensorId row = 0; row < rows_.size(); ++row) {
      if (graph().tensors[leader_[row]].external) continue;
      placements.push_back({.tensor = row, .offset = rows_[row].offset});
      if (reserved_[row] == 0) continue;
      // A follower's row repeats its leader's size, guard and all.
      placements.back().size = std::min(reserved_[row], reserved_[leader_[row]]);
    }
  }

  const SomasInfo& info_;
  const std::vector<SomasTensor>& rows_;
  Document document_;
  std::map<Label, TensorId> id_of_;
  bool parallel_ = false;
  // By row.
  std::vector<KernelId> producer_;
  std::vector<KernelId> first_need_;
  std::vector<KernelId> last_need_;
  std::vector<TensorId> leader_;
  std::vector<Bytes> reserved_;
};

}  // namespace

Document TranslateSomasInfo(const SomasInfo& info) { return InfoTranslator(info).Translate(); }

}  // namespace memreuse::mindspore
