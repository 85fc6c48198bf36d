// Views, refs, carries and choices against their bases.
#include <algorithm>
#include <unordered_map>

#include "checker/analysis/byte_ranges.h"
#include "checker/analysis/gaps.h"
#include "checker/rules/findings.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

std::string_view AliasNoun(const Tensor& tensor) {
  return tensor.IsView() ? "view" : tensor.IsRef() ? "ref output" : "choice";
}

class AddressRule {
 public:
  AddressRule(const CheckContext& context, Findings& findings)
      : context_(context), findings_(findings), reported_(context.graph.tensors.size()) {}

  // The tensor is `at`, but `because` of `base` it belongs at `dictated`. None: outside the plan.
  template <typename Because>
  void Require(TensorId id, std::optional<Address> at, TensorId base,
               std::optional<Address> dictated, Because because) {
    if (context_.graph.tensors[id].size == 0 || reported_[id] || context_.LacksPlace(base)) return;
    if (at == dictated && (at || context_.layout.AnchorOf(id) == context_.layout.AnchorOf(base)))
      return;
    reported_[id] = true;
    findings_.Add(Rule::kAliasAddress, [&] {
      const auto where = [this](std::optional<Address> address) {
        return address ? "at " + context_.AddressText(*address) : "outside the plan";
      };
      const Message name = context_.TensorName(id);
      Finding finding = context_.About(
          id,
          Say("{} is placed {}, but {}, so it belongs {}", name, where(at), because(),
              where(dictated)),
          dictated ? Say("place {} {}", name, where(dictated))
                   : Say("give {} and {} one storage", name, context_.TensorName(base)));
      finding.tensor_ids.push_back(base);
      return finding;
    });
  }

  void CheckOwnPlacement(TensorId id) {
    const Placement* placement = context_.layout.PlacementOf(id);
    if (placement == nullptr) return;
    const Address at = {placement->arena, placement->offset};
    const Tensor& tensor = context_.graph.tensors[id];
    if (tensor.alias) {
      Require(id, at, tensor.alias->of, context_.layout.AddressOf(id), [&] {
        return Say("it is a {} of {} from byte {}", AliasNoun(tensor),
                   context_.TensorName(tensor.alias->of), tensor.alias->offset);
      });
    } else if (const std::optional<TensorId> to = context_.analysis.aliases().CarriedTo(id)) {
      RequireCarried(id, at, *to);
    } else if (tensor.choice) {
      for (const Binding& binding : *tensor.choice) {
        Require(id, at, binding.of, context_.layout.AddressOf(binding.of),
                [&] { return "it may stand for " + context_.TensorName(binding.of); });
      }
    }
  }

  void RequireCarried(TensorId from, std::optional<Address> at, TensorId to) {
    Require(from, at, to, context_.layout.AddressOf(to),
            [&] { return "the loop's next trip reads it as " + context_.TensorName(to); });
  }

  void CheckGroup(const std::vector<TensorId>& group) {
    std::optional<TensorId> first;
    for (const TensorId id : group) {
      if (context_.graph.tensors[id].size == 0 || context_.LacksPlace(id)) continue;
      if (!first) first = id;
      const std::optional<Address> at = context_.layout.AddressOf(id);
      const std::optional<Address> dictated = context_.layout.AddressOf(*first);
      if (!at && !dictated) {
        RequireTied(id, *first);
        continue;
      }
      Require(id, at, *first, dictated,
              [&] { return "it must share its address with " + context_.TensorName(*first); });
    }
  }

 private:
  // The caller provides both, which it cannot if the graph also holds them apart.
  void RequireTied(TensorId id, TensorId first) {
    const Layout& layout = context_.layout;
    const auto start = [&](TensorId member) {
      return context_.ExtentOf(member, {layout.OffsetInAnchor(member)});
    };
    const Extent own = start(id);
    const Extent wanted = start(first);
    if (reported_[id] || own.space != wanted.space || own.bytes.begin == wanted.bytes.begin) return;
    reported_[id] = true;
    findings_.Add(Rule::kAliasAddress, [&] {
      Finding finding = context_.About(
          id,
          Say("{} must share its address with {}, but views or other groups hold the two apart",
              context_.TensorName(id), context_.TensorName(first)),
          "correct the views' offsets, or the \"same_address\" groups");
      finding.tensor_ids.push_back(first);
      return finding;
    });
  }

  const CheckContext& context_;
  Findings& findings_;
  std::vector<bool> reported_;
};

void CheckAliasAddresses(const CheckContext& context, Findings& findings) {
  AddressRule rule(context, findings);
  for (TensorId id = 0; id < context.graph.tensors.size(); ++id) rule.CheckOwnPlacement(id);
  for (const Region& region : context.graph.regions) {
    for (const Carry& carry : region.carries) {
      if (context.LacksPlace(carry.from)) continue;
      rule.RequireCarried(carry.from, context.layout.AddressOf(carry.from), carry.to);
    }
  }
  for (const std::vector<TensorId>& group : context.graph.same_address) rule.CheckGroup(group);
}

void CheckAliasBounds(const CheckContext& context, TensorId id, Findings& findings) {
  const std::vector<Tensor>& tensors = context.graph.tensors;
  const Tensor& tensor = tensors[id];
  const Bytes offset = tensor.alias ? tensor.alias->offset : 0;
  const TensorId base =
      tensor.alias ? tensor.alias->of
                   : std::ranges::max_element(*tensor.choice, {}, [&](const Binding& binding) {
                       return tensors[binding.of].size;
                     })->of;
  if (offset + tensor.Span() <= tensors[base].size) return;
  findings.Add(Rule::kAliasBounds, [&] {
    Finding finding = context.About(
        id,
        Say("the {} {} covers bytes {} of {}, which has only {}", AliasNoun(tensor),
            context.TensorName(id), RangeText(ByteRange{offset, offset + tensor.Span()}),
            context.TensorName(base), FormatCount(tensors[base].size, "byte")),
        Say("correct its offset or size, or make {} at least {}", context.TensorName(base),
            FormatCount(offset + tensor.Span(), "byte")));
    finding.tensor_ids.push_back(base);
    return finding;
  });
}

// Constants, and preserved inputs. A view of an input is one too, unless a ref lies between them.
std::vector<bool> ReadOnlyTensors(const CheckContext& context) {
  const std::vector<Tensor>& tensors = context.graph.tensors;
  std::vector<bool> input(tensors.size());
  std::vector<bool> read_only(tensors.size());
  for (const TensorId id : context.analysis.aliases().bases_first()) {
    const Tensor& tensor = tensors[id];
    input[id] = tensor.kind == TensorKind::kInput || (tensor.IsView() && input[tensor.alias->of]);
    read_only[id] = tensor.kind == TensorKind::kConstant || (input[id] && tensor.preserve);
  }
  return read_only;
}

void CheckReadOnlyRefs(const CheckContext& context, Findings& findings) {
  const std::vector<Tensor>& tensors = context.graph.tensors;
  const Aliases& aliases = context.analysis.aliases();
  if (std::ranges::none_of(tensors, &Tensor::IsRef)) return;
  const std::vector<bool> read_only = ReadOnlyTensors(context);
  std::unordered_map<TensorId, std::vector<TensorId>> read_only_views;
  for (TensorId id = 0; id < tensors.size(); ++id) {
    if (tensors[id].alias && read_only[id])
      read_only_views[aliases.WindowOf(id).root].push_back(id);
  }
  const auto read_only_under = [&](TensorId ref) -> std::optional<TensorId> {
    for (const Window& window : aliases.StoragesOf(ref)) {
      if (read_only[window.root]) return window.root;
      const auto views = read_only_views.find(window.root);
      if (views == read_only_views.end()) continue;
      for (const TensorId view : views->second) {
        if (Intersect(aliases.WindowOf(view).bytes, window.bytes).empty()) continue;
        if (!tensors[view].HasGaps() && !tensors[ref].HasGaps()) return view;
        const std::vector<ByteRange> written =
            Without(BytesOf(context.analysis, ref), ZeroedBytesOf(context.analysis, ref));
        if (Without(written, BytesOf(context.analysis, view)) != written) return view;
      }
    }
    return std::nullopt;
  };
  for (TensorId id = 0; id < tensors.size(); ++id) {
    if (!tensors[id].IsRef() || tensors[id].size == 0 || context.analysis.Producers(id).empty())
      continue;
    const std::optional<TensorId> origin = read_only_under(id);
    if (!origin) continue;
    findings.Add(Rule::kRefReadOnly, [&] {
      Finding finding = context.About(
          id,
          Say("kernel {} updates {} through the ref {}, but that is {}",
              context.KernelName(context.analysis.Producers(id).front()),
              context.TensorName(*origin), context.TensorName(id),
              tensors[*origin].kind == TensorKind::kConstant ? "a constant" : "a preserved input"),
          Say("update a copy, or give {} the kind \"state\" if it is meant to change",
              context.TensorName(*origin)));
      finding.tensor_ids.push_back(*origin);
      return finding;
    });
  }
}

void CheckAliases(const CheckContext& context, Findings& findings) {
  CheckAliasAddresses(context, findings);
  for (TensorId id = 0; id < context.graph.tensors.size(); ++id) {
    if (!context.graph.tensors[id].IsStorage()) CheckAliasBounds(context, id, findings);
  }
  CheckReadOnlyRefs(context, findings);
}

}  // namespace

RuleDefinition AliasAddressRule() {
  return {.rule = Rule::kAliasAddress,
          .summary = "an alias is placed elsewhere than its base dictates",
          .explanation =
              "A view, a ref output and a carried value take their address from their base, and "
              "the members of a \"same_address\" group share one. A placement that disagrees means "
              "that the runtime reads or updates the wrong bytes. For a view, ref or carry, the "
              "other rules use the dictated address.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "r", "size": 64, "ref": {"of": "a"}}],
  "kernels": [{"id": "make", "outputs": ["a"]}, {"id": "assign", "outputs": ["r"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "r", "offset": 64}]}})",
          .check = CheckAliases};
}

RuleDefinition AliasBoundsRule() {
  return {.rule = Rule::kAliasBounds,
          .summary = "a view or ref reaches past its base",
          .explanation =
              "Its offset plus its size is more than its base's size, so it covers bytes that "
              "belong to something else. The other rules cut it off at the base's end.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "v", "size": 64, "view": {"of": "a", "offset": 32}}],
  "kernels": [{"id": "make", "outputs": ["a"]}, {"id": "use", "inputs": ["v"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}]}})"};
}

RuleDefinition RefReadOnlyRule() {
  return {.rule = Rule::kRefReadOnly,
          .summary = "a ref updates a constant or a preserved input",
          .explanation =
              "A ref output changes its origin's bytes, and these have to be the same after the "
              "run as before it. A weight that is meant to change is of kind \"state\".",
          .example = R"({"graph": {
  "tensors": [{"id": "w", "size": 64, "kind": "constant"},
              {"id": "r", "size": 64, "ref": {"of": "w"}}],
  "kernels": [{"id": "assign", "outputs": ["r"]}]},
 "plan": {"placements": []}})"};
}

}  // namespace memreuse
