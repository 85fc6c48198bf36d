#include "checker/formats/xla/arena_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checker/formats/xla/op_name.h"

namespace memreuse::xla {
namespace {

constexpr auto kPurposes =
    std::to_array<std::string_view>({"temp", "parameter", "output", "constant", "other"});

std::string_view PurposeOf(std::string_view id) { return id.substr(0, id.find_first_of("/#:")); }

// "f32[4,8]" of "f32[4,8]{1,0}".
std::string_view WithoutLayout(std::string_view shape) { return shape.substr(0, shape.find('{')); }

class ArenaNamer {
 public:
  ArenaNamer(const Program& program, const Origins& origins)
      : program_(program), origins_(origins), claimed_(program.assignment().allocations.size()) {
    std::map<std::string, int> uses;
    for (const Allocation& allocation : program.assignment().allocations) {
      parameters_.push_back(PythonName(allocation));
      ++uses[parameters_.back()];
    }
    // TensorFlow calls every parameter "XLA_Args".
    for (std::string& name : parameters_) {
      if (uses[name] > 1) name.clear();
    }
  }

  std::string OfParameter(const Allocation& allocation) const {
    const std::string& name = parameters_[&allocation - program_.assignment().allocations.data()];
    return std::ranges::count(kPurposes, PurposeOf(name)) > 0 ? "parameter:" + name : name;
  }

  std::string OfValue(TensorId value) {
    if (const std::optional<std::size_t> parameter = ClaimParameter(value))
      return parameters_[*parameter];
    const Origin& origin = origins_.OfValue(value);
    const std::string primitive = SplitOpName(origin.op_name).primitive;
    const std::string scope = origin.ScopeName();
    return scope.empty() ? primitive : scope + '/' + primitive;
  }

 private:
  std::string PythonName(const Allocation& allocation) const {
    if (!allocation.parameter) return "";
    for (const TensorId id : allocation.values) {
      const Value& value = program_.values()[id];
      const Operation* maker = program_.MakerOf(id);
      if (maker == nullptr || !maker->Is("parameter") || value.phi) continue;
      if (maker->instruction->metadata.op_name.empty()) continue;
      const std::string name = Unescaped(maker->instruction->metadata.op_name);
      return value.origin.index.empty() ? name : fmt::format("{}{{{}}}", name, value.origin.index);
    }
    return "";
  }

  // The first parameter of the value's shape that its instruction reads, and that no earlier result
  // has taken: an optimiser's new weight reads the weight and its moments, and comes before them.
  std::optional<std::size_t> ClaimParameter(TensorId id) {
    const Operation* maker = program_.MakerOf(id);
    if (maker == nullptr) return std::nullopt;
    const auto [entry, is_new] = unclaimed_.try_emplace(maker);
    if (is_new) entry->second = ParametersReadBy(*maker);
    auto& candidates = entry->second[WithoutLayout(program_.values()[id].shape)];
    while (!candidates.empty()) {
      const std::size_t allocation = candidates.extract(candidates.begin()).mapped();
      if (claimed_[allocation]) continue;
      claimed_[allocation] = true;
      return allocation;
    }
    return std::nullopt;
  }

  // Their allocations, by shape and number.
  using Parameters = std::map<std::string_view, std::map<std::uint64_t, std::size_t>>;

  Parameters ParametersReadBy(const Operation& operation) const {
    Parameters parameters;
    for (const Read& read : operation.reads) {
      const Value& value = program_.values()[read.value];
      const auto number = program_.assignment().allocations[value.allocation].parameter;
      if (number && !parameters_[value.allocation].empty() &&
          program_.MakerOf(read.value)->Is("parameter")) {
        parameters[WithoutLayout(value.shape)].emplace(*number, value.allocation);
      }
    }
    return parameters;
  }

  const Program& program_;
  const Origins& origins_;
  std::vector<std::string> parameters_;  // By allocation, as is the next.
  std::vector<bool> claimed_;
  std::map<const Operation*, Parameters> unclaimed_;
};

// The value that an arena with a positional id is there for.
std::optional<TensorId> MainValue(const ArenaSource& source) {
  if (source.allocation->temp || source.allocation->values.empty()) return std::nullopt;
  if (source.result == nullptr) return source.allocation->values.front();
  if (source.result->index.empty()) return std::nullopt;
  return source.result->value;
}

// Equal names get their shapes. Those that are still equal have one size, so it does no harm if
// their numbers shift.
void TellApart(const std::vector<std::string_view>& shapes, std::span<Arena> arenas) {
  std::map<std::string, int> uses;
  for (const Arena& arena : arenas) ++uses[arena.name];
  std::set<std::string> taken;
  for (const Arena& arena : arenas) taken.insert(arena.id);
  std::map<std::string, int> seen;
  for (std::size_t i = 0; i < arenas.size(); ++i) {
    std::string& name = arenas[i].name;
    if (name.empty()) continue;
    if (uses[name] > 1) name += ':' + AsUtf8(shapes[i]);
    if (const int time = ++seen[name]; time > 1) name += fmt::format("#{}", time);
    if (!taken.insert(name).second) name.clear();
  }
}

}  // namespace

void NameArenas(const Program& program, const Origins& origins,
                std::span<const ArenaSource> sources, std::span<Arena> arenas) {
  ArenaNamer namer(program, origins);
  std::vector<std::string_view> shapes(arenas.size());
  for (std::size_t i = 0; i < arenas.size(); ++i) {
    if (sources[i].allocation == nullptr) continue;
    if (sources[i].allocation->parameter) {
      arenas[i].name = namer.OfParameter(*sources[i].allocation);
    } else if (const std::optional<TensorId> value = MainValue(sources[i])) {
      const std::string name = namer.OfValue(*value);
      if (!name.empty()) arenas[i].name = fmt::format("{}:{}", PurposeOf(arenas[i].id), name);
      shapes[i] = WithoutLayout(program.values()[*value].shape);
    }
  }
  TellApart(shapes, arenas);
}

}  // namespace memreuse::xla
