#include "checker/formats/xla/op_name.h"

#include <algorithm>
#include <array>
#include <vector>

#include "checker/formats/xla/metadata.h"

namespace memreuse::xla {
namespace {

// These wrap a scope, as in "jvp(encoder)".
constexpr auto kTransformations =
    std::to_array<std::string_view>({"jvp(", "transpose(", "vmap(", "remat("});
// These wrap the name of a compiled function, which is no scope.
constexpr auto kCompilations = std::to_array<std::string_view>({"jit(", "pjit(", "pmap("});
constexpr auto kCalls = std::to_array<std::string_view>(
    {"checkpoint", "closed_call", "core_call", "custom_jvp_call", "custom_vjp_call",
     "custom_vjp_call_jaxpr", "remat", "remat2", "rematted_computation", "shard_map", "while"});

// Splits at the slashes outside brackets. Merged instructions list their names with semicolons
// between them; the first serves.
std::vector<std::string_view> Components(std::string_view path) {
  std::vector<std::string_view> components;
  std::size_t start = 0;
  std::size_t at = 0;
  for (int depth = 0; at < path.size() && (depth > 0 || path[at] != ';'); ++at) {
    if (path[at] == '(' || path[at] == '[') ++depth;
    if (path[at] == ')' || path[at] == ']') --depth;
    if (path[at] != '/' || depth > 0) continue;
    components.push_back(path.substr(start, at - start));
    start = at + 1;
  }
  components.push_back(path.substr(start, at - start));
  return components;
}

template <typename Openings>
bool IsWrappedIn(const Openings& openings, std::string_view component) {
  return component.ends_with(')') && std::ranges::any_of(openings, [&](std::string_view opening) {
           return component.starts_with(opening);
         });
}

std::string_view Untransformed(std::string_view component) {
  while (IsWrappedIn(kTransformations, component)) {
    component.remove_prefix(component.find('(') + 1);
    component.remove_suffix(1);
  }
  return component;
}

bool IsBranch(std::string_view name) {
  return name.starts_with("branch_") && name.ends_with("_fun");
}

// Whether JAX put it there. A model may have a "body" or a "cond" of its own, so the neighbours
// decide. An einsum adds its formula.
bool IsJaxs(std::string_view before, std::string_view name, std::string_view after) {
  if (before == "while" && (name == "body" || name == "cond" || name == "body_pred")) return true;
  return name.empty() || IsBranch(name) || (name == "cond" && IsBranch(after)) ||
         IsWrappedIn(kCompilations, name) || std::ranges::count(kCalls, name) > 0 ||
         name.find("->") != name.npos;
}

}  // namespace

OpName SplitOpName(std::string_view op_name) {
  const std::string path = Unescaped(op_name);
  const std::vector<std::string_view> components = Components(path);
  OpName result{.primitive = std::string(components.back().substr(0, components.back().find('[')))};
  std::string_view before;
  std::string_view outermost;
  for (std::size_t i = 0; i + 1 < components.size(); ++i) {
    const std::string_view name = Untransformed(components[i]);
    if (!IsJaxs(before, name, Untransformed(components[i + 1]))) {
      // The backward pass of a checkpoint spells the path again from its start.
      if (name == outermost && name != components[i]) result.scope.clear();
      if (result.scope.empty()) outermost = name;
      result.scope.append(result.scope.empty() ? "" : "/").append(name);
    }
    before = name;
  }
  return result;
}

}  // namespace memreuse::xla
