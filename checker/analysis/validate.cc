#include "checker/analysis/validate.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "checker/analysis/analysis.h"
#include "checker/model/limits.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"

namespace memreuse {
namespace {

void CheckCount(std::string_view what, std::size_t count, std::size_t limit) {
  if (count <= limit) return;
  throw InputError("/graph",
                   fmt::format("it passes the limit of {} {}", FormatNumber(limit), what));
}

bool IsStep(Step step) {
  return step >= -static_cast<Step>(kMaxNumber) && step <= static_cast<Step>(kMaxNumber);
}

// These say what is wrong with a tensor, as the rest of a sentence, and are empty if nothing is.
std::string_view StrideFault(const Graph& graph, const Tensor& tensor) {
  const Alias& alias = *tensor.alias;
  if (alias.rows == 0 || tensor.size % alias.rows != 0)
    return R"(has a size that does not divide by its "rows")";
  if ((alias.rows > 1 || alias.stride > 0) && alias.stride < tensor.size / alias.rows)
    return R"(needs a "stride" of at least one row's bytes, which is its size divided by "rows")";
  if (alias.stride > 0 && alias.rows - 1 > kMaxNumber / alias.stride)
    return "spans more than the limit of 2^53 - 1 bytes";
  const Tensor& base = graph.tensors[alias.of];
  if (base.alias && base.alias->rows > 0 && base.IsStrided())
    return "is an alias of a strided tensor; give its own offset, rows and stride on that one's "
           "base";
  return "";
}

std::string_view ZeroedFault(const Tensor& tensor) {
  if (tensor.container) return R"(is a container, so it has no bytes of its own to be "zeroed")";
  for (const ByteRange bytes : *tensor.zeroed) {
    if (bytes.end < bytes.begin) return R"(has a "zeroed" range that ends before it begins)";
    if (bytes.end > tensor.size) return R"(has a "zeroed" range that ends past its size)";
  }
  return "";
}

std::string_view TensorFault(const Graph& graph, const Tensor& tensor) {
  if (std::max({tensor.size, tensor.alignment, tensor.over_read,
                tensor.alias ? tensor.alias->offset : 0}) > kMaxNumber) {
    return "has a size, alignment or offset above the limit of 2^53 - 1";
  }
  if (const auto fault = tensor.alias ? StrideFault(graph, tensor) : ""; !fault.empty())
    return fault;
  if (const auto fault = tensor.zeroed ? ZeroedFault(tensor) : ""; !fault.empty()) return fault;
  if (tensor.alignment == 0) return "has alignment 0; the least is 1";
  if (tensor.alias && tensor.choice) return "cannot be a choice and also a view or ref";
  if (tensor.container && !tensor.IsStorage()) return "cannot be a container and also an alias";
  if ((tensor.unchecked || tensor.uncounted) && !tensor.IsStorage()) {
    return "is an alias, so only its base can be unchecked or uncounted";
  }
  if (tensor.alias && graph.tensors[tensor.alias->of].container) {
    return "is an alias of a container, whose bytes are not its own";
  }
  if (tensor.choice) {
    if (tensor.choice->empty()) return "is a choice among nothing";
    for (const Binding& binding : *tensor.choice) {
      if (graph.tensors[binding.of].container) return "may stand for a container";
    }
  }
  if (tensor.live) {
    for (const StepRange steps : *tensor.live) {
      if (!IsStep(steps.first) || !IsStep(steps.end)) return "has a step beyond 2^53 - 1";
      if (steps.end < steps.first) return "has a \"live\" range that ends before it starts";
    }
  } else if (graph.kernels.empty() && tensor.size > 0 && !tensor.InPlaceAtStart() &&
             !tensor.container) {
    return "needs \"live\", since the graph has no kernels to derive its lifetime from";
  }
  return "";
}

void ValidateTensors(const Graph& graph) {
  Bytes total = 0;
  std::uint64_t rows = 0;
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    std::string_view fault = TensorFault(graph, tensor);
    if (fault.empty() && (total += tensor.size) > kMaxTotalBytes) {
      fault = "brings the sum of all sizes past the limit of 2^62 bytes";
    }
    static_assert(kMaxPieces == 16'000'000);
    if (fault.empty() && tensor.IsStrided() && (rows += tensor.alias->rows) > kMaxPieces)
      fault = "brings the rows of all strided tensors past the limit of 16,000,000";
    if (fault.empty()) continue;
    throw InputError(fmt::format("/graph/tensors/{}", id),
                     fmt::format("tensor {} {}", Quote(tensor.id), fault));
  }
  AnnounceTable(graph.tensors.size() + graph.kernels.size() + rows);
}

void ValidateWrites(const Graph& graph, KernelId kernel, bool workspaces) {
  const Kernel& own = graph.kernels[kernel];
  const std::vector<TensorId>& written = workspaces ? own.workspaces : own.outputs;
  for (std::size_t i = 0; i < written.size(); ++i) {
    const Tensor& tensor = graph.tensors[written[i]];
    std::string fault;
    if (tensor.InPlaceAtStart()) {
      fault = fmt::format("is of kind {}; to update it, give the kernel a \"ref\" output",
                          KindName(tensor.kind));
    } else if (workspaces && !tensor.IsStorage()) {
      fault = "is an alias; a workspace needs bytes of its own";
    } else {
      continue;
    }
    throw InputError(
        fmt::format("/graph/kernels/{}/{}/{}", kernel, workspaces ? "workspaces" : "outputs", i),
        fmt::format("kernel {} writes {}, which {}", Quote(own.id), Quote(tensor.id), fault));
  }
}

void ValidateKernels(const Graph& graph) {
  std::unordered_set<StreamId> streams;
  for (KernelId id = 0; id < graph.kernels.size(); ++id) {
    streams.insert(graph.kernels[id].stream);
    CheckCount("streams", streams.size(), kMaxStreams);
    ValidateWrites(graph, id, /*workspaces=*/false);
    ValidateWrites(graph, id, /*workspaces=*/true);
  }
}

void ValidateSyncList(const Analysis& analysis, const std::vector<Sync>& syncs,
                      std::string_view owner) {
  const Graph& graph = analysis.graph();
  for (std::size_t i = 0; i < syncs.size(); ++i) {
    if (syncs[i].next_trip) {
      if (analysis.flow().CommonLoop(syncs[i].from, syncs[i].to)) continue;
      throw InputError(fmt::format("/{}/syncs/{}", owner, i),
                       fmt::format("it has \"next_trip\", but no loop holds both {} and {}",
                                   Quote(graph.kernels[syncs[i].from].id),
                                   Quote(graph.kernels[syncs[i].to].id)));
    }
    if (syncs[i].from < syncs[i].to) continue;
    throw InputError(
        fmt::format("/{}/syncs/{}", owner, i),
        fmt::format("the sync points backwards: {} is not listed before {}",
                    Quote(graph.kernels[syncs[i].from].id), Quote(graph.kernels[syncs[i].to].id)));
  }
}

void ValidatePlan(const Graph& graph, const Plan& plan) {
  const auto require = [](bool holds, std::string_view list, std::size_t index, auto cause) {
    if (!holds) throw InputError(fmt::format("/plan/{}/{}", list, index), cause());
  };
  const auto too_large = [] { return "a number is above the limit of 2^53 - 1"; };
  std::set<std::string_view> names;
  for (std::size_t i = 0; i < plan.arenas.size(); ++i) {
    const Arena& arena = plan.arenas[i];
    require(arena.alignment > 0, "arenas", i, [] { return "the least alignment is 1, not 0"; });
    require(std::max({arena.alignment, arena.size.value_or(0), arena.capacity.value_or(0)}) <=
                kMaxNumber,
            "arenas", i, too_large);
    require(arena.name.empty() || names.insert(arena.name).second, "arenas", i,
            [&] { return "another arena has the name " + Quote(arena.name) + " too"; });
  }
  std::set<std::pair<std::uint64_t, std::optional<StreamId>>> slots;
  for (std::size_t i = 0; i < plan.workspace_slots.size(); ++i) {
    const WorkspaceSlot& slot = plan.workspace_slots[i];
    require(std::max(slot.offset, slot.size) <= kMaxNumber, "workspace_slots", i, too_large);
    require(slots.emplace(slot.index, slot.stream).second, "workspace_slots", i, [&] {
      return fmt::format("duplicate slot: index {} is already given for this stream", slot.index);
    });
  }
  if (!plan.placements) return;
  std::vector<bool> placed(graph.tensors.size());
  for (std::size_t i = 0; i < plan.placements->size(); ++i) {
    const Placement& placement = (*plan.placements)[i];
    require(std::max(placement.offset, placement.size.value_or(0)) <= kMaxNumber, "placements", i,
            too_large);
    require(!placed[placement.tensor], "placements", i, [&] {
      return fmt::format("duplicate placement: tensor {} is placed twice",
                         Quote(graph.tensors[placement.tensor].id));
    });
    placed[placement.tensor] = true;
  }
}

std::string_view CarryFault(const Analysis& analysis, const Region& loop, const Carry& carry) {
  const Tensor& from = analysis.graph().tensors[carry.from];
  const Tensor& to = analysis.graph().tensors[carry.to];
  const auto inside = [&](KernelId kernel) {
    return kernel >= loop.first() && kernel < loop.end();
  };
  const std::span<const KernelId> makers = analysis.Producers(carry.to);
  if (loop.kind != RegionKind::kLoop) return "only a loop has carries";
  if (from.size != to.size) return "their sizes differ";
  if (!from.IsStorage() || !to.IsStorage() || from.container || to.container) {
    return "neither may be a view, a ref, a choice or a container";
  }
  if (analysis.IsWorkspace(carry.from) ||
      std::ranges::none_of(analysis.Producers(carry.from), inside)) {
    return "\"from\" must be an output of a kernel in the loop";
  }
  const bool made_before =
      makers.empty() ? to.InPlaceAtStart() || to.live : makers.front() < loop.first();
  return made_before && std::ranges::none_of(makers, inside)
             ? ""
             : "\"to\" must be made before the loop";
}

void ValidateCarries(const Analysis& analysis, RegionId id) {
  const Graph& graph = analysis.graph();
  const Region& region = graph.regions[id];
  std::unordered_set<TensorId> targets;
  for (std::size_t i = 0; i < region.carries.size(); ++i) {
    const Carry& carry = region.carries[i];
    std::string_view fault = CarryFault(analysis, region, carry);
    if (fault.empty() && !targets.insert(carry.to).second)
      fault = "another carry has the same \"to\"";
    if (fault.empty()) continue;
    throw InputError(
        fmt::format("/graph/regions/{}/carries/{}", id, i),
        fmt::format("{} cannot be carried to {}: {}", Quote(graph.tensors[carry.from].id),
                    Quote(graph.tensors[carry.to].id), fault));
  }
}

void ValidateChoice(const Analysis& analysis, TensorId id) {
  const Tensor& tensor = analysis.graph().tensors[id];
  std::vector<KernelId> binders;
  for (const Binding& binding : *tensor.choice) binders.push_back(binding.kernel);
  std::ranges::sort(binders);
  if (std::ranges::equal(binders, analysis.Producers(id))) return;
  throw InputError(
      fmt::format("/graph/tensors/{}/choice", id),
      fmt::format("it must name once each kernel that has {} as an output, and no other",
                  Quote(tensor.id)));
}

// A piece of a live range, like an over-read, is located by its tensor's window, which a choice
// does not have.
void RefuseChoicesWithGaps(const Analysis& analysis) {
  const std::vector<Tensor>& tensors = analysis.graph().tensors;
  std::unordered_set<TensorId> chosen;
  for (TensorId id = 0; id < tensors.size(); ++id) {
    if (!tensors[id].choice) continue;
    chosen.insert(id);
    for (const Binding& binding : *tensors[id].choice)
      chosen.insert(analysis.aliases().WindowOf(binding.of).root);
  }
  for (TensorId id = 0; id < tensors.size() && !chosen.empty(); ++id) {
    const TensorId root = analysis.aliases().WindowOf(id).root;
    if (tensors[id].over_read > 0 && tensors[root].choice) {
      throw InputError(
          fmt::format("/graph/tensors/{}", id),
          fmt::format("tensor {} has its bytes from a choice; give its \"over_read\" to "
                      "each tensor that the choice may stand for",
                      Quote(tensors[id].id)));
    }
    if (!tensors[id].HasGaps() || !chosen.contains(root)) continue;
    throw InputError(fmt::format("/graph/tensors/{}", id),
                     fmt::format("tensor {} shares its storage with a choice, so it can be neither "
                                 "strided nor zeroed",
                                 Quote(tensors[id].id)));
  }
}

}  // namespace

void RequireMovable(const Graph& graph) {
  if (graph.fixed_addresses.empty()) return;
  throw InputError("", "the plan cannot be changed: " + Printable(graph.fixed_addresses));
}

void ValidateParts(const Document& document) {
  const Graph& graph = document.graph;
  CheckCount("tensors", graph.tensors.size(), kMaxTensors);
  CheckCount("kernels", graph.kernels.size(), kMaxKernels);
  ValidateTensors(graph);
  ValidateKernels(graph);
  ValidatePlan(graph, document.plan);
}

void ValidateSyncs(const Analysis& analysis, const Plan& plan) {
  ValidateSyncList(analysis, analysis.graph().syncs, "graph");
  ValidateSyncList(analysis, plan.syncs, "plan");
}

void ValidateProducers(const Analysis& analysis) {
  const Graph& graph = analysis.graph();
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    // If each excludes the next, all exclude each other.
    const std::span<const KernelId> producers = analysis.Producers(id);
    for (std::size_t i = 1; i < producers.size(); ++i) {
      if (analysis.flow().Exclusive(producers[i - 1], producers[i])) continue;
      if (producers[i - 1] == producers[i]) {
        throw InputError(
            fmt::format("/graph/kernels/{}", producers[i]),
            fmt::format("kernel {} lists {} twice among its outputs and workspaces",
                        Quote(graph.kernels[producers[i]].id), Quote(graph.tensors[id].id)));
      }
      throw InputError(
          fmt::format("/graph/kernels/{}", producers[i]),
          fmt::format("tensor {} has two producers, {} and {}, that are not in different arms of a "
                      "branch; give each value, and each kernel's workspace, its own tensor",
                      Quote(graph.tensors[id].id), Quote(graph.kernels[producers[i - 1]].id),
                      Quote(graph.kernels[producers[i]].id)));
    }
    if (graph.tensors[id].choice) ValidateChoice(analysis, id);
  }
  for (RegionId id = 0; id < graph.regions.size(); ++id) ValidateCarries(analysis, id);
  RefuseChoicesWithGaps(analysis);
}

}  // namespace memreuse
