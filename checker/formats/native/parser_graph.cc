#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "checker/formats/native/parser.h"
#include "checker/support/text.h"

namespace memreuse::native {

void Parser::ReadGraph(Json value, Graph& graph) {
  static constexpr std::string_view kNames[] = {
      "name",       "tensors",    "kernels",        "outputs",      "syncs",
      "ordered_by", "contiguous", "regions",        "same_address", "assumptions",
      "unverified", "faults",     "fixed_addresses"};
  json_.Members(value, {"a graph", 0, kNames}, graph.attrs, [&](std::string_view key, Json member) {
    const auto read_list = [&](auto& list, auto read) {
      json_.Elements(member, [&](Json element) { list.push_back(read(element)); });
    };
    const auto read_within = [&](auto& list, NameTable& names, std::size_t limit, auto read) {
      const std::size_t start = json_.OffsetOf(member);
      const std::size_t count = json_.Count(member);
      if (count > limit) {
        json_.Refuse(start,
                     fmt::format("the graph passes the limit of {} {}", FormatNumber(limit), key));
      }
      list.reserve(count);
      names.Reserve(count);
      json_.Elements(member, [&](Json element) { (this->*read)(element, list.emplace_back()); });
    };
    const auto read_group = [this](Json group) { return UseAll(tensors_, group); };
    if (key == "name") graph.name = json_.String(member);
    if (key == "tensors") read_within(graph.tensors, tensors_, kMaxTensors, &Parser::ReadTensor);
    if (key == "kernels") read_within(graph.kernels, kernels_, kMaxKernels, &Parser::ReadKernel);
    if (key == "outputs") graph.outputs = UseAll(tensors_, member);
    if (key == "syncs") read_list(graph.syncs, [this](Json sync) { return ReadSync(sync); });
    if (key == "ordered_by") graph.ordered_by = ReadOrderedBy(member);
    if (key == "contiguous") read_list(graph.contiguous, read_group);
    if (key == "same_address") read_list(graph.same_address, read_group);
    if (key == "regions")
      read_list(graph.regions, [this](Json region) { return ReadRegion(region); });
    if (key == "unverified")
      read_list(graph.unverified, [this](Json note) { return ReadUnverified(note); });
    if (key == "faults") read_list(graph.faults, [this](Json fault) { return ReadFault(fault); });
    if (key == "fixed_addresses") graph.fixed_addresses = json_.String(member);
    if (key == "assumptions") {
      read_list(graph.assumptions, [this](Json text) { return std::string(json_.String(text)); });
    }
  });
}

void Parser::ReadKernel(Json value, Kernel& kernel) {
  static constexpr std::string_view kNames[] = {
      "id", "op", "inputs", "outputs", "stream", "workspaces", "opaque", "location", "scope"};
  json_.Members(value, {"a kernel", 1, kNames}, kernel.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "id") kernel.id = Define(kernels_, "kernel", member);
                  if (key == "op") kernel.op = json_.String(member);
                  if (key == "inputs") kernel.inputs = UseAll(tensors_, member);
                  if (key == "outputs") kernel.outputs = UseAll(tensors_, member);
                  if (key == "stream") kernel.stream = json_.Whole(member);
                  if (key == "workspaces") kernel.workspaces = UseAll(tensors_, member);
                  if (key == "opaque") kernel.opaque = json_.Bool(member);
                  if (key == "location") kernel.location = ReadLocation(member);
                  if (key == "scope") kernel.scope = std::string(json_.String(member));
                });
}

Sync Parser::ReadSync(Json value) {
  static constexpr std::string_view kNames[] = {"from", "to", "event", "next_trip"};
  Sync sync;
  json_.Members(value, {"a sync", 2, kNames}, sync.attrs, [&](std::string_view key, Json member) {
    if (key == "from") sync.from = Use(kernels_, member);
    if (key == "to") sync.to = Use(kernels_, member);
    if (key == "event") sync.event = json_.Whole(member);
    if (key == "next_trip") sync.next_trip = json_.Bool(member);
  });
  return sync;
}

OrderedBy Parser::ReadOrderedBy(Json value) {
  const auto refuse = [this](std::size_t offset, const std::string& why) {
    json_.Refuse(offset, why + R"(; write ["streams", "data"], ["streams"] or ["data"])");
  };
  const std::size_t start = json_.OffsetOf(value);
  OrderedBy ordered_by = {.streams = false, .data = false};
  json_.Elements(value, [&](Json element) {
    const std::string_view name = json_.String(element);
    if (name != "streams" && name != "data") {
      refuse(json_.OffsetOf(element), "unknown ordering " + Quote(name));
    }
    (name == "streams" ? ordered_by.streams : ordered_by.data) = true;
  });
  if (!ordered_by.streams && !ordered_by.data) refuse(start, "\"ordered_by\" is empty");
  return ordered_by;
}

Region Parser::ReadRegion(Json value) {
  static constexpr std::string_view kNames[] = {"loop", "branch", "carries", "optional", "barrier"};
  const std::size_t start = json_.OffsetOf(value);
  Region region;
  int kinds = 0;
  bool has_loop_key = false;
  json_.Members(
      value, {"a region", 0, kNames}, region.attrs, [&](std::string_view key, Json member) {
        if (key == "carries") {
          json_.Elements(member, [&](Json carry) { region.carries.push_back(ReadCarry(carry)); });
          return;
        }
        if (key == "optional" || key == "barrier") {
          (key == "optional" ? region.optional : region.barrier) = json_.Bool(member);
          has_loop_key = true;
          return;
        }
        ++kinds;
        if (key == "loop") return region.arms.push_back(ReadKernelSpan(member));
        region.kind = RegionKind::kBranch;
        json_.Elements(member, [&](Json arm) { region.arms.push_back(ReadKernelSpan(arm)); });
      });
  if (kinds != 1) json_.Refuse(start, R"(a region needs exactly one of "loop" and "branch")");
  if (has_loop_key && region.kind != RegionKind::kLoop)
    json_.Refuse(start, R"(only a loop has "optional" or "barrier")");
  return region;
}

KernelSpan Parser::ReadKernelSpan(Json value) {
  static constexpr std::string_view kNames[] = {"first", "last"};
  KernelSpan span;
  json_.Members(value, {"a loop or arm", 2, kNames}, span.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "first") span.first = Use(kernels_, member);
                  if (key == "last") span.end = Use(kernels_, member) + 1;
                });
  return span;
}

Carry Parser::ReadCarry(Json value) {
  static constexpr std::string_view kNames[] = {"from", "to"};
  Carry carry;
  json_.Members(value, {"a carry", 2, kNames}, carry.attrs, [&](std::string_view key, Json member) {
    (key == "from" ? carry.from : carry.to) = Use(tensors_, member);
  });
  return carry;
}

UnverifiedNote Parser::ReadUnverified(Json value) {
  static constexpr std::string_view kNames[] = {"reason", "tensors", "kernels"};
  UnverifiedNote note;
  json_.Members(value, {"an unverified entry", 1, kNames}, note.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "reason") note.reason = json_.String(member);
                  if (key == "tensors") note.tensors = UseAll(tensors_, member);
                  if (key == "kernels") note.kernels = UseAll(kernels_, member);
                });
  return note;
}

Fault Parser::ReadFault(Json value) {
  static constexpr std::string_view kNames[] = {"rule", "reason", "fix", "tensors", "kernels"};
  Fault fault;
  json_.Members(value, {"a fault", 3, kNames}, fault.attrs, [&](std::string_view key, Json member) {
    if (key == "reason") fault.reason = json_.String(member);
    if (key == "fix") fault.fix = json_.String(member);
    if (key == "tensors") fault.tensors = UseAll(tensors_, member);
    if (key == "kernels") fault.kernels = UseAll(kernels_, member);
    if (key != "rule") return;
    const std::size_t offset = json_.OffsetOf(member);
    const std::string_view name = json_.String(member);
    static constexpr std::array kRules = {
        Rule::kOverlap,    Rule::kUndefinedRead, Rule::kUnassigned,
        Rule::kTooSmall,   Rule::kOutOfBounds,   Rule::kMisaligned,
        Rule::kWrongArena, Rule::kAliasAddress,  Rule::kOutputUnassigned};
    const auto* const rule = std::ranges::find(kRules, name, &Rule::name);
    if (rule == kRules.end()) {
      json_.Refuse(
          offset,
          Quote(name) +
              " is none of overlap, undefined-read, unassigned, too-small, "
              "out-of-bounds, misaligned, wrong-arena, alias-address and output-unassigned");
    }
    fault.rule = *rule;
  });
  return fault;
}

}  // namespace memreuse::native
