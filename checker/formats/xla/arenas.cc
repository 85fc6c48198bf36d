#include "checker/formats/xla/arenas.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "checker/formats/xla/alignment.h"
#include "checker/formats/xla/arena_names.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

std::string WithIndex(std::string name, std::string_view index) {
  if (!index.empty()) name += fmt::format("/{}", index);
  std::ranges::replace(name, ',', '/');
  return name;
}

std::string IdOf(const Allocation& allocation, const NamedValue* result) {
  if (allocation.temp) {
    return allocation.color == 0 ? "temp" : fmt::format("temp/color{}", allocation.color);
  }
  if (allocation.parameter) {
    return WithIndex(fmt::format("parameter/{}", *allocation.parameter),
                     allocation.parameter_index);
  }
  if (allocation.constant) return "constant";
  if (result != nullptr) return WithIndex("output", result->index);
  return allocation.live_out ? "output" : "other";
}

bool StaysOutside(const Program& program, const Allocation& allocation, const Graph& graph) {
  if (allocation.values.empty()) return !allocation.temp;
  const TensorId first = allocation.values.front();
  const Value& value = program.values()[first];
  return allocation.values.size() == 1 && graph.tensors[first].MustSurvive() && value.offset == 0 &&
         graph.tensors[first].size == value.size && value.size <= allocation.size;
}

struct NamedAllocation {
  std::string name;
  ArenaSource source;
};

// The dump lists allocations by size, which changes from build to build; these are in name order.
std::vector<NamedAllocation> NameAllocations(const Program& program, const Graph& graph) {
  const std::vector<Allocation>& allocations = program.assignment().allocations;
  std::vector<const NamedValue*> result_in(allocations.size(), nullptr);
  for (const NamedValue& result : program.Results()) {
    const NamedValue*& first = result_in[program.values()[result.value].allocation];
    if (first == nullptr) first = &result;
  }
  std::vector<NamedAllocation> named;
  for (std::size_t i = 0; i < allocations.size(); ++i) {
    if (StaysOutside(program, allocations[i], graph)) continue;
    named.push_back({IdOf(allocations[i], result_in[i]), {&allocations[i], result_in[i]}});
  }
  std::ranges::stable_sort(named, {}, [](const NamedAllocation& each) {
    const std::string_view name = each.name;
    return std::tuple(!each.source.allocation->temp, name.front(), name.size(), name);
  });
  return named;
}

}  // namespace

void PlaceValues(const Program& program, const Origins& origins, Document& document) {
  const std::vector<NamedAllocation> named = NameAllocations(program, document.graph);
  Plan& plan = document.plan;
  plan.arenas.clear();
  if (named.empty() || named.front().name != "temp") {
    plan.arenas.push_back({.id = "temp", .size = 0});
  }
  std::vector<ArenaSource> sources(plan.arenas.size());
  plan.placements.emplace();
  std::map<std::string_view, int> times_used;
  for (const auto& [name, source] : named) {
    const Allocation* allocation = source.allocation;
    sources.push_back(source);
    const int time = ++times_used[name];
    const std::string id = time == 1 ? name : fmt::format("{}#{}", name, time);
    const auto arena = static_cast<ArenaId>(plan.arenas.size());
    const Bytes alignment = InferAlignment(program.assignment(), *allocation);
    plan.arenas.push_back({.id = id,
                           .size = allocation->size,
                           .alignment = alignment,
                           .waste_excludes_padding = alignment > 1});
    if (alignment > 1) {
      document.graph.assumptions.push_back(
          fmt::format("Waste and new plans take {} to be aligned to {}, as its offsets suggest.",
                      Quote(id), FormatCount(alignment, "byte")));
    }
    for (const TensorId value : allocation->values) {
      Tensor& tensor = document.graph.tensors[value];
      const Value& placed = program.values()[value];
      tensor.arena = id;
      plan.placements->push_back({.tensor = value, .arena = arena, .offset = placed.offset});
      if (placed.size < tensor.size) plan.placements->back().size = placed.size;
    }
  }
  NameArenas(program, origins, sources, plan.arenas);
  for (Tensor& tensor : document.graph.tensors) tensor.external = !tensor.arena;
}

}  // namespace memreuse::xla
